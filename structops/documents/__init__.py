"""Every kind of file behind one interface, told by its content, for the verbs that take any of them."""
