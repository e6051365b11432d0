package org.pytorch.executorch.annotations;

/** A marker of the official library, kept so that code that names it compiles. */
public @interface Experimental {}
