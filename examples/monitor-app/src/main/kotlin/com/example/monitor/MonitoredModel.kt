package com.example.monitor

import android.content.Context
import dev.etprof.monitor.Monitor
import dev.etprof.monitor.Probe
import dev.etprof.remote.RemoteValues
import java.io.File
import java.util.concurrent.TimeUnit
import org.pytorch.executorch.EValue
import org.pytorch.executorch.Module
import org.pytorch.executorch.Tensor

/** A model on the official library, with a probe beside it. Each method returns a text to show. */
class MonitoredModel(private val app: App) {
    private val trace = File(app.filesDir, "model.etdump")
    private val path = copyOutOfApk(app, "model.pte")
    private val probe = Probe.of(path, "forward")
    private val module by lazy { probe.load { Module.load(path) } }

    fun run(): String {
        val loaded = module
        for ((tag, rows) in listOf("single" to 1, "batch" to 32)) {
            val shape = longArrayOf(rows.toLong(), 8)
            val input = EValue.from(Tensor.fromBlob(FloatArray(rows * 8), shape))
            probe.tagged(tag).measure(shape) { loaded.forward(input) }
        }
        return "Ran twice.\n${Monitor.status()}"
    }

    fun setMonitoring(on: Boolean): String {
        if (on) {
            return if (Monitor.enable()) "On." else Monitor.status().lastError
        }
        Monitor.disable()
        val result = if (Monitor.write(trace.path)) "Wrote $trace" else Monitor.status().lastError
        Monitor.clear() // adb and remote control wait while the app's own capture holds runs.
        return result
    }

    /** A real app has these values from its server. */
    fun applyRemote(): String {
        val values = mapOf("enable_profiling" to "true")
        app.remote.apply(RemoteValues { values[it] })
        app.remote.await(5, TimeUnit.SECONDS)
        return "Remote: ${app.remote.status()}"
    }

    /** The official library loads from a path. */
    private fun copyOutOfApk(context: Context, name: String): String {
        val copy = File(context.filesDir, name)
        copy.writeBytes(context.assets.open(name).use { it.readBytes() })
        return copy.path
    }
}
