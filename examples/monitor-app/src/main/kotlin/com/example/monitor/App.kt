package com.example.monitor

import android.app.Application
import android.util.Log
import dev.etprof.PhoneState
import dev.etprof.monitor.Monitor
import dev.etprof.monitor.RemoteProfiling
import dev.etprof.spool.UploadService
import java.io.File

/** Sets up remote profiling. With Firebase, one call of FirebaseProfiling.start does all this. */
class App : Application() {
    lateinit var remote: RemoteProfiling

    override fun onCreate() {
        super.onCreate()
        PhoneState.follow(this) // First, so that a run that killed the last launch gets its reason.
        Monitor.setLabel("app_version", "1.0")
        // A real app sends the file to its server, as HttpsUploader does.
        val onWifi = UploadService.schedule(this) { Log.i("etprof-sample", "Would upload $it") }
        remote = RemoteProfiling(File(noBackupFilesDir, "etprof"), onWifi)
    }

    override fun onTrimMemory(level: Int) {
        super.onTrimMemory(level)
        remote.flush() // The app has left the screen, and may be frozen.
    }
}
