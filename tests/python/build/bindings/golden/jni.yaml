# One of everything that the generator can write.
version: 1
java_class: org.pytorch.executorch.NativeBindings
constants:
  - doc: Checked against C++.
    header: etprof/model.h
    scope: etprof::LoadMode
    values:
      MODE_MMAP: {value: 1, equals: kMmap}
  - doc: >-
      Plain numbers, under a description that is long enough to need more than one line of a
      comment in either language.
    values: {LOWEST: -0x10}
methods:
  nothing:
    doc: Takes and gives nothing.
  everyPlainType:
    doc: Needs no wrapper.
    parameters:
      flag: boolean
      small: int
      large: long
      real: double
      bytes: byte[]
      numbers: long[]
      thing: object
      manyThings: object[]
    returns: long
  takeText:
    doc: Encodes.
    parameters: {text: string, count: int}
  mapTexts:
    doc: Encodes and decodes.
    parameters: {texts: "string[]"}
    returns: string[]
