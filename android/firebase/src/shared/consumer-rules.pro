# etprof reads this by name, to stay clear of the releases whose real-time listener crashes.
-keep class com.google.firebase.remoteconfig.BuildConfig { java.lang.String VERSION_NAME; }
