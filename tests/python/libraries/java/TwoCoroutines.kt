import dev.etprof.monitor.Monitor
import dev.etprof.monitor.Probe
import java.util.concurrent.Executors
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.yield
import org.pytorch.executorch.DType
import org.pytorch.executorch.ETDump
import org.pytorch.executorch.EValue
import org.pytorch.executorch.Module
import org.pytorch.executorch.Tensor

/** Each coroutine has a tag and a batch size of its own. Arguments: dynamic.pte, FOLDER. */
fun main(arguments: Array<String>) {
    val (model, folder) = arguments
    val classifier = Classifier(model)
    val module = Module.load(model)

    fun inTwoCoroutines(run: suspend (Tensor, String) -> Unit) =
        Executors.newFixedThreadPool(2).asCoroutineDispatcher().use { threads ->
            runBlocking(threads) {
                for ((tag, rows) in listOf("one" to 1L, "two" to 2L)) {
                    val input = Tensor.ones(longArrayOf(rows, 8), DType.FLOAT)
                    launch { repeat(200) { yield(); run(input, tag) } }
                }
            }
        }

    Monitor.enable()
    inTwoCoroutines { input, tag -> classifier.classifyInBackground(input, tag) }
    runBlocking {
        val probe = Probe.of(model, "forward").tagged("cancelled")
        launch(start = CoroutineStart.UNDISPATCHED) {
            probe.measureSuspending { awaitCancellation() }
        }.cancelAndJoin()
    }
    Monitor.write("$folder/monitor.etdump")

    ETDump.enableProfiling()
    inTwoCoroutines { input, tag ->
        val tagged = module.tagged(tag)
        yield()
        tagged.forward(EValue.from(input))
    }
    ETDump.writeETDump("$folder/library.etdump")
}
