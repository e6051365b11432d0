/** Profiles as a server asks, within limits that the app sets. */
package dev.etprof.remote;
