cdef class Tag:
    cdef readonly bytes blank, head, tail, sized
    cdef readonly bytes true "true_bytes"
    cdef readonly Py_ssize_t after_head, name_size
    cdef readonly int fast_path
    cdef readonly bint is_bool
    cdef readonly object fields, name, slot, kind, usual_type, helper
    cdef readonly dict counted
    cdef Tag last_read_as
    cdef bint is_unsteady
    cdef object _policies
    cdef dict _readings

    cdef bytes _encoded_name(self)
    cdef tuple _encoded_type(self)
    cpdef Tag read_as(self, kind)
