"""XNNPACK's formats for weights. This needs no PyTorch."""

#: How many 4-bit weights share a step.
GROUP = 32
#: For a row of zeros. XNNPACK refuses a step of 0, and keeps those of groups as bfloat16.
LEAST_STEP = 2.0**-40
