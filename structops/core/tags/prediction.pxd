from structops.core.tags.tag cimport Tag

cdef class PredictedTag

cdef class TagTrie:
    cdef readonly object layout
    cdef TagTrie _parent
    cdef Tag _tag
    cdef dict _next
    cdef object _shape
    cdef PredictedTag predicted
    cdef dict predictions

    cpdef TagTrie after(self, Tag tag)
    cdef PredictedTag expect(self, bytes stored, Tag tag, Py_ssize_t size, truth)

cdef class PredictedTag:
    cdef bytes stored
    cdef Py_ssize_t width, size
    cdef int fast_path
    cdef Tag tag
    cdef TagTrie following, inner
    cdef object value, record
