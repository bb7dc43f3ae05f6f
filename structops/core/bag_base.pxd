cdef class BagBase:
    cdef public object _shape, _unread
    cdef public list _values
