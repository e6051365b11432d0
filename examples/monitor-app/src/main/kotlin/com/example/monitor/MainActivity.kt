package com.example.monitor

import android.app.Activity
import android.os.Bundle
import android.view.View
import android.widget.Switch
import android.widget.TextView
import dev.etprof.monitor.Monitor
import java.util.concurrent.Executors

class MainActivity : Activity() {
    override fun onCreate(state: Bundle?) {
        super.onCreate(state)
        setContentView(R.layout.main)
        val switch = view(R.id.profile) as Switch
        switch.isChecked = Monitor.isEnabled()
        switch.setOnCheckedChangeListener { _, on -> show { it.setMonitoring(on) } }
        view(R.id.run).setOnClickListener { show { it.run() } }
        view(R.id.apply).setOnClickListener { show { it.applyRemote() } }
    }

    private fun view(id: Int): View = findViewById(id)

    private fun show(action: (MonitoredModel) -> String) = worker.execute {
        val text = action(model ?: MonitoredModel(application as App).also { model = it })
        runOnUiThread { (view(R.id.result) as TextView).text = text }
    }

    private companion object {
        // One for the life of the process. Only the worker touches it.
        var model: MonitoredModel? = null
        val worker = Executors.newSingleThreadExecutor()
    }
}
