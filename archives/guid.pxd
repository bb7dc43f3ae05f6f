cdef class Guid:
    cdef public bytes _stored
