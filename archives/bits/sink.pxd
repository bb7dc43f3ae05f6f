cimport cython

cdef Py_ssize_t _WINDOW

cdef class BitSink:
    cdef bytearray _whole
    cdef object _pending
    cdef public Py_ssize_t position
    cdef Py_ssize_t _flushed

@cython.locals(held=Py_ssize_t, size=Py_ssize_t, data=bytes)
cpdef put(BitSink sink, Py_ssize_t count, value)

cpdef rewind(BitSink sink)
