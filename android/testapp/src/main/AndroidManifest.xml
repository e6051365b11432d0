<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android"
    package="dev.etprof.testapp">

  <uses-permission android:name="android.permission.WAKE_LOCK" />

  <instrumentation
      android:name="dev.etprof.testapp.JobInstrumentation"
      android:targetPackage="dev.etprof.testapp" />

  <!-- Not debuggable: that turns on JNI checks and slows Java, which would skew every time. -->
  <application
      android:allowBackup="false"
      android:label="etprof test app"
      android:largeHeap="true">
    <provider
        android:name="dev.etprof.testapp.ResultsProvider"
        android:authorities="dev.etprof.testapp.results"
        android:exported="true"
        android:permission="android.permission.DUMP" />
  </application>
</manifest>
