from structops.core.tags.tag cimport Tag

cdef class PredictedTag

cdef class TagTrie:
    cdef readonly object layout
    cdef TagTrie _parent
    cdef Tag _tag
    cdef dict _next
    cdef object _shape
    cdef PredictedTag guess
    cdef dict guesses

    cpdef TagTrie after(self, Tag tag)
    cdef PredictedTag expect(self, bytes stored, Tag tag, Py_ssize_t size, truth)

cdef class PredictedTag:
    cdef bytes stored
    cdef Py_ssize_t width, size
    cdef int shortcut
    cdef Tag tag
    cdef TagTrie following, inner
    cdef object value, record
