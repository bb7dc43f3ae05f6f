from structops.core.tags.tag cimport Tag

cpdef read_exactly(kind, ar)
cpdef tuple read_property(Tag tag, ar)
