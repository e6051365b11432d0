/** Keeps traces on disk until they are uploaded. */
package dev.etprof.spool;
