from structops.core.tags.tag cimport Tag

cdef class Guess

cdef class Trail:
    cdef readonly object layout
    cdef Trail _parent
    cdef Tag _tag
    cdef dict _next
    cdef object _shape
    cdef Guess guess
    cdef dict guesses

    cpdef Trail after(self, Tag tag)
    cdef Guess expect(self, bytes stored, Tag tag, Py_ssize_t size, truth)

cdef class Guess:
    cdef bytes stored
    cdef Py_ssize_t width, size
    cdef int shortcut
    cdef Tag tag
    cdef Trail following, inner
    cdef object value, record
