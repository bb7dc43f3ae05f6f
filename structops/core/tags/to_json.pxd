cimport cython

from structops.core.tags.tag cimport Tag

cdef int _STRUCT, _GUID, _BYTES, _TEXT, _BOOL, _ENDLESS

@cython.locals(values=list, settled=dict, members=dict, position=Py_ssize_t, tag=Tag, fast_path=int)
cpdef dict bag_to_json(bag, out, Py_ssize_t depth)
