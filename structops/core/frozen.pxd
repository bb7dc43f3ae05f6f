cimport cython

from structops.core.bag_base cimport BagBase

cdef frozenset _PLAIN

cpdef freeze(value)
cpdef list freeze_each(values)
cpdef salted_hash(value)

@cython.locals(positions=tuple, position=Py_ssize_t, hashes=list)
cpdef hash_bag(BagBase bag)
