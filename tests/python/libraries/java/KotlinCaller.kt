// Uses the library as a Kotlin app would. Takes the path of add.pte.
import java.util.concurrent.TimeUnit
import org.pytorch.executorch.*

fun main(args: Array<String>) {
  val options = ProfilingOptions.builder().maxRuns(9).duration(1, TimeUnit.HOURS).build()
  check(ETDump.enableProfiling(options) && options.level == ProfilingOptions.Level.OPERATORS)

  Module.load(args[0], LoadOptions.builder().numThreads(1).build()).use { module ->
    val input = EValue.from(Tensor.fromBlob(floatArrayOf(1f, 2f, 3f, 4f), longArrayOf(2, 2)))
    val (sum) = module.forward(input, input)
    println(sum.toTensor().dataAsFloatArray.toList())

    val output = module.getMethodMetadata(module.methods.single()).outputs[0]
    val target = Tensor.zeros(output.shape, output.dType)
    val inputs = arrayOf(sum, input)
    module.forwardInto(inputs, arrayOf(target))
    check(module.execute("forward", *inputs).all { it.isTensor })
    println("${target.dtype()} ${target.shape().toList()} ${target.dataAsFloatArray.toList()}")

    try {
      module.forward(input, EValue.from(1L))
    } catch (e: ExecutorchRuntimeException) {
      println(e.errorCode == ExecutorchRuntimeException.INVALID_ARGUMENT)
    }
  }
  Module.load(args[0], Module.LOAD_MODE_MMAP, 1).destroy()
  Module.load(args[0], emptyList()).close()

  val trace: ByteArray? = ETDump.getETDumpData()
  with(ETDump.status()) { println("$isEnabled $runsKept $lastError ${trace != null}") }
}
