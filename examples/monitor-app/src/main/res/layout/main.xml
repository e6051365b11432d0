<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent"
    android:layout_height="match_parent"
    android:gravity="center_vertical"
    android:orientation="vertical"
    android:padding="24dp">

  <Switch
      android:id="@+id/profile"
      android:layout_width="match_parent"
      android:layout_height="48dp"
      android:text="Monitor" />

  <Button
      android:id="@+id/run"
      android:layout_width="match_parent"
      android:layout_height="wrap_content"
      android:text="Run the model" />

  <Button
      android:id="@+id/apply"
      android:layout_width="match_parent"
      android:layout_height="wrap_content"
      android:text="Act as if a server asked" />

  <TextView
      android:id="@+id/result"
      android:layout_width="match_parent"
      android:layout_height="wrap_content" />
</LinearLayout>
