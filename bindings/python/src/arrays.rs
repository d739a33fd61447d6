//! NumPy arrays, to and from vectors, without a copy.
#![allow(unsafe_code)]

use mvr_data::numbers::Dtype;
use mvr_data::{Matrix, ObjectVectors};
use numpy::npyffi::{NPY_ARRAY_C_CONTIGUOUS, NpyTypes, PY_ARRAY_API, get_type_object, npy_intp};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;

/// Keeps a view's shard mapped. It offers no buffer, so NumPy refuses to make the view writable.
#[pyclass(frozen, module = "mvr_data")]
struct MappedVectors(ObjectVectors);

fn descriptor(py: Python<'_>, dtype: Dtype) -> PyResult<Bound<'_, PyArrayDescr>> {
    static KNOWN: [pyo3::sync::PyOnceLock<Py<PyArrayDescr>>; Dtype::ALL.len()] =
        [const { pyo3::sync::PyOnceLock::new() }; _];
    let make = || PyArrayDescr::new(py, dtype.name()).map(Bound::unbind);
    Ok(KNOWN[dtype as usize].get_or_try_init(py, make)?.bind(py).clone())
}

pub(crate) fn read_only_view(py: Python<'_>, vectors: ObjectVectors) -> PyResult<Bound<'_, PyAny>> {
    let owner = Bound::new(py, MappedVectors(vectors))?;
    let matrix = owner.get().0.as_matrix();
    let mut shape = [matrix.rows() as npy_intp, matrix.dimension() as npy_intp];
    let numpy_dtype = descriptor(py, matrix.dtype())?.into_dtype_ptr();
    let data = matrix.bytes().as_ptr().cast_mut();
    // SAFETY: the shape and dtype cover exactly the bytes at `data`. They are not marked writable, and they live as
    // long as `owner`, which becomes the array's base. Both calls take over the reference that they are given.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            get_type_object(py, NpyTypes::PyArray_Type),
            numpy_dtype,
            2,
            shape.as_mut_ptr(),
            std::ptr::null_mut(),
            data.cast(),
            NPY_ARRAY_C_CONTIGUOUS,
            std::ptr::null_mut(),
        );
        let array = Bound::from_owned_ptr_or_err(py, array)?;
        match PY_ARRAY_API.PyArray_SetBaseObject(py, array.as_ptr().cast(), owner.into_ptr()) {
            0 => Ok(array),
            _ => Err(PyErr::fetch(py)),
        }
    }
}

/// A C-ordered array whose last axis is the dimension, held so that any thread can read it.
pub(crate) struct Array {
    _owner: Py<PyUntypedArray>,
    address: usize,
    bytes: usize,
    dtype: Dtype,
    dimension: usize,
}

impl<'py> FromPyObject<'_, 'py> for Array {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array = value.cast::<PyUntypedArray>()?.to_owned();
        let numpy_dtype = array.dtype();
        let find_dtype = |fits: &dyn Fn(Bound<'py, PyArrayDescr>) -> bool| {
            Dtype::ALL.into_iter().find(|&dtype| dtype != Dtype::BF16 && descriptor(value.py(), dtype).is_ok_and(fits))
        };
        let unusable = || PyTypeError::new_err(format!("vectors hold plain numbers, not {numpy_dtype}"));
        // Most arrays have the very same descriptor, which is far quicker to see than an equivalent one.
        let dtype = find_dtype(&|known| known.is(&numpy_dtype))
            .or_else(|| find_dtype(&|known| known.is_equiv_to(&numpy_dtype)))
            .ok_or_else(unusable)?;
        let dimension = match array.shape().last() {
            Some(&dimension) if array.is_c_contiguous() => dimension,
            _ => return Err(PyValueError::new_err("the array is not in C order")),
        };
        // SAFETY: `array` is a live NumPy array.
        let address = unsafe { (*array.as_array_ptr()).data }.expose_provenance();
        Ok(Self { address, bytes: array.len() * dtype.width(), dtype, dimension, _owner: array.unbind() })
    }
}

impl Array {
    /// The arrays in a list that holds only plain 2-D ones. Anything else needs `_arrays.py` to convert it.
    pub(crate) fn all_in_list(value: &Bound<'_, PyAny>) -> Option<Vec<Self>> {
        let plain = |item: Bound<'_, PyAny>| {
            let array = item.cast::<PyUntypedArray>().ok().filter(|array| array.ndim() == 2)?;
            // SAFETY: the thread is attached, and only the address is used. A subclass may have a mask.
            let array_type = unsafe { get_type_object(item.py(), NpyTypes::PyArray_Type) };
            (item.get_type_ptr() == array_type).then(|| array.extract().ok())?
        };
        value.cast_exact::<PyList>().ok()?.iter().map(plain).collect()
    }

    pub(crate) fn matrix(&self) -> Matrix<'_> {
        let bytes = match self.bytes {
            0 => &[],
            // SAFETY: these are the contiguous values of an array that `self` keeps alive, and NumPy does not move
            // the values of an array that others refer to.
            length => unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.address), length) },
        };
        Matrix::from_parts(bytes, self.dtype, self.dimension)
    }
}
