/** Connects remote profiling to Firebase Remote Config. */
package dev.etprof.firebase;
