package dev.etprof.internal.remote;

import java.util.Locale;

/** Why a recorded run will never be uploaded. The quota file stores them in this order. */
enum Loss {
  APP_ENDED("the app ended before they were spooled"),
  CAPTURE_FULL("the capture was full"),
  CLEARED("the app cleared the capture"),
  OVER_QUOTA("they were over a quota"),
  SPOOL_FULL("the spool was too small"),
  NOT_WRITTEN("they could not be written");

  final String words;

  Loss(String words) {
    this.words = words;
  }

  String key() {
    return name().toLowerCase(Locale.ROOT);
  }
}
