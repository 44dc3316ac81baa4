/* MCUboot includes this header, and the virtual chip has none. */
