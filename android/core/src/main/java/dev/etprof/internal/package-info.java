/** Not API, nor are the packages below: public only so that etprof's own packages can share it. */
package dev.etprof.internal;
