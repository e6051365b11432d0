import dev.etprof.monitor.Probe
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.withContext
import org.pytorch.executorch.EValue
import org.pytorch.executorch.Module
import org.pytorch.executorch.Tensor

/** Like `measure`, but the work may suspend and move between threads. */
inline fun <T> Probe.measureSuspending(vararg shapes: LongArray, work: () -> T): T {
    val run = begin(*shapes)
    val result = runCatching(work)
    run.end(result.exceptionOrNull())
    return result.getOrThrow()
}

class Classifier(modelPath: String) {
    private val probe = Probe.of(modelPath, "forward")
    private val module = probe.load { Module.load(modelPath) }

    fun classify(image: Tensor): Array<EValue> =
        probe.tagged("camera").measure(image.shape()) { module.forward(EValue.from(image)) }

    suspend fun classifyInBackground(image: Tensor, tag: String): Array<EValue> =
        probe.tagged(tag).measureSuspending(image.shape()) {
            withContext(Dispatchers.Default) { module.forward(EValue.from(image)) }
        }
}
