//! Calls from Rust into Python.
//!
//! When the interpreter exits, Python before 3.14 ends a daemon thread by unwinding its stack, and the process aborts
//! if that reaches a Rust frame that does not expect it. So Python code that may run for long, or let go of the GIL,
//! is called through [`call_python`], which parks such a thread instead, as Python 3.14 does.
#![allow(unsafe_code)]

use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};

/// Calls `mvr_data.<module>.<function>`.
pub(crate) fn call_python<'py>(
    py: Python<'py>,
    module: &str,
    function: &str,
    arguments: impl IntoPyObject<'py, Target = PyTuple, Output = Bound<'py, PyTuple>, Error: Into<PyErr>>,
) -> PyResult<Bound<'py, PyAny>> {
    // Importing costs more than many of the functions do, even once a module is loaded.
    static MODULES: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    let modules = MODULES.get_or_init(py, || PyDict::new(py).unbind()).bind(py);
    let imported = match modules.get_item(module)? {
        Some(imported) => imported,
        None => {
            let imported = import(py, &format!("mvr_data.{module}"))?;
            modules.set_item(module, &imported)?;
            imported
        }
    };
    call(&imported.getattr(function)?, arguments)
}

/// Passes a value through a function of `_inputs.py`, and extracts the result.
pub(crate) fn from_input<'py, T: FromPyObjectOwned<'py>>(value: &Bound<'py, PyAny>, function: &str) -> PyResult<T> {
    call_python(value.py(), "_inputs", function, (value,))?.extract().map_err(Into::into)
}

/// Imports a module. The first time, that runs its code, and NumPy's or PyArrow's.
pub(crate) fn import<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    // With any names to import from it, `__import__` gives the module itself and not its package.
    call(&builtin(py, "__import__")?, (name, py.None(), py.None(), ("__name__",)))
}

/// One of Python's built-in functions.
pub(crate) fn builtin<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    // SAFETY: the thread is attached, and the call gives a borrowed reference to a dictionary.
    unsafe { Bound::from_borrowed_ptr_or_err(py, pyo3::ffi::PyEval_GetBuiltins()) }?.get_item(name)
}

/// Calls any function.
pub(crate) fn call<'py>(
    function: &Bound<'py, PyAny>,
    arguments: impl IntoPyObject<'py, Target = PyTuple, Output = Bound<'py, PyTuple>, Error: Into<PyErr>>,
) -> PyResult<Bound<'py, PyAny>> {
    type CallObject = unsafe extern "C" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
    type UnwindingCallObject = unsafe extern "C-unwind" fn(*mut PyObject, *mut PyObject) -> *mut PyObject;
    let py = function.py();
    let arguments = arguments.into_pyobject(py).map_err(Into::into)?;
    // SAFETY: the two types differ only in whether the function may unwind, and this one does.
    let call_object = unsafe { std::mem::transmute::<CallObject, UnwindingCallObject>(pyo3::ffi::PyObject_CallObject) };
    // Hidden from the optimiser, which would go by PyO3's declaration and remove the guard.
    let call_object = std::hint::black_box(call_object);

    let guard = ParkOnUnwind;
    // SAFETY: the thread is attached, and both objects are alive. The second is a tuple.
    let result = unsafe { call_object(function.as_ptr(), arguments.as_ptr()) };
    std::mem::forget(guard);
    // SAFETY: the call gives a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(py, result) }
}

struct ParkOnUnwind;

impl Drop for ParkOnUnwind {
    fn drop(&mut self) {
        loop {
            std::thread::park();
        }
    }
}
