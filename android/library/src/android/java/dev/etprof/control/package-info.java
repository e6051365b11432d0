/** The endpoint through which the adb shell profiles a running app that has opted in. */
package dev.etprof.control;
