<?xml version="1.0" encoding="utf-8"?>
<manifest xmlns:android="http://schemas.android.com/apk/res/android">

  <!-- From Android 14, a job that waits for a network needs this. -->
  <uses-permission android:name="android.permission.ACCESS_NETWORK_STATE" />

  <application
      android:name=".App"
      android:allowBackup="false"
      android:label="etprof sample"
      android:theme="@android:style/Theme.Material.Light.NoActionBar">
    <activity
        android:name=".MainActivity"
        android:configChanges="keyboardHidden|orientation|screenSize"
        android:exported="true"
        android:launchMode="singleTask">
      <intent-filter>
        <action android:name="android.intent.action.MAIN" />
        <category android:name="android.intent.category.LAUNCHER" />
      </intent-filter>
    </activity>

    <!-- Optional: uploads traces in the background, on Wi-Fi. -->
    <service
        android:name="dev.etprof.spool.UploadService"
        android:permission="android.permission.BIND_JOB_SERVICE" />

    <!-- Optional: lets `etprof capture com.example.etprof` profile this app over adb. -->
    <provider
        android:name="dev.etprof.control.ControlProvider"
        android:authorities="${applicationId}.etprof"
        android:exported="true"
        android:permission="android.permission.DUMP" />
  </application>
</manifest>
