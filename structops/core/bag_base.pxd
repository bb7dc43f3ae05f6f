cdef class BagParts:
    cdef public object _shape, _unread
    cdef public list _values
