cimport cython

from archives.bits.sink cimport BitSink, put

cpdef write_count(BitSink ar, number, order=*)
cpdef write_signed(BitSink ar, number, order=*)

@cython.locals(length=Py_ssize_t)
cpdef list write_mask(BitSink ar, tuple state, tuple base)
