//! The fast path of `_values.py`, for values that consist only of `None`, `bool`, `int`, `float`, `str`,
//! `list`, `tuple` and `dict`, and of no subclass. Anything else, and every error, is left to Python.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};

/// No action is larger than this. Beyond it, `_values.py` decides whether a value is too large.
const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 1 << 20;
const MAX_VALUES: usize = 1 << 19;

/// `value` as JSON text, or `None` if it is not plain.
#[pyfunction]
pub(crate) fn encode_plain<'py>(
    value: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyString>>> {
    let mut text = Vec::with_capacity(128);
    match write(value, 0, &mut text) {
        Some(()) => PyString::from_bytes(value.py(), &text).map(Some),
        None => PyErr::take(value.py()).map_or(Ok(None), Err),
    }
}

/// A deep copy of `value`, or `None` if it is not plain.
#[pyfunction]
pub(crate) fn copy_plain<'py>(value: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    copy(value, 0, &mut 0)
}

/// `None` if `value` is not plain, or if a signal's handler raised an exception, which is then left set.
fn write(value: &Bound<'_, PyAny>, depth: usize, text: &mut Vec<u8>) -> Option<()> {
    if depth > MAX_DEPTH || text.len() > MAX_BYTES {
        return None;
    }
    if let Ok(string) = value.cast_exact::<PyString>() {
        write_string(string, text)
    } else if value.is_exact_instance_of::<PyInt>() {
        serde_json::to_writer(text, &value.extract::<i64>().ok()?).ok()
    } else if let Ok(float) = value.cast_exact::<PyFloat>() {
        if !float.value().is_finite() {
            return None;
        }
        // Two shortest spellings can be equally near a float, and only Python's is what the user saw.
        // `repr` also runs the handlers of pending signals.
        let spelling = float.repr().map_err(|error| error.restore(value.py())).ok()?;
        text.extend_from_slice(spelling.to_str().ok()?.as_bytes());
        Some(())
    } else if let Ok(truth) = value.cast_exact::<PyBool>() {
        serde_json::to_writer(text, &truth.is_true()).ok()
    } else if value.is_none() {
        serde_json::to_writer(text, &()).ok()
    } else if let Ok(dict) = value.cast_exact::<PyDict>() {
        // A signal's handler could change the dictionary, so only a copy is iterated.
        write_each(dict.copy().ok()?.iter(), *b"{}", text, |(name, member), text| {
            write_string(name.cast_exact().ok()?, text)?;
            text.push(b':');
            write(&member, depth + 1, text)
        })
    } else if let Ok(list) = value.cast_exact::<PyList>() {
        write_each(list.iter(), *b"[]", text, |item, text| write(&item, depth + 1, text))
    } else {
        let tuple = value.cast_exact::<PyTuple>().ok()?;
        write_each(tuple.iter(), *b"[]", text, |item, text| write(&item, depth + 1, text))
    }
}

fn write_string(string: &Bound<'_, PyString>, text: &mut Vec<u8>) -> Option<()> {
    serde_json::to_writer(text, string.to_str().ok()?).ok()
}

fn write_each<T>(
    items: impl Iterator<Item = T>,
    [open, close]: [u8; 2],
    text: &mut Vec<u8>,
    write_item: impl Fn(T, &mut Vec<u8>) -> Option<()>,
) -> Option<()> {
    text.push(open);
    for (index, item) in items.enumerate() {
        if index > 0 {
            text.push(b',');
        }
        write_item(item, text)?;
    }
    text.push(close);
    Some(())
}

fn copy<'py>(
    value: &Bound<'py, PyAny>,
    depth: usize,
    count: &mut usize,
) -> Option<Bound<'py, PyAny>> {
    *count += 1;
    if depth > MAX_DEPTH || *count > MAX_VALUES {
        return None;
    }
    let is_immutable = value.is_exact_instance_of::<PyString>()
        || value.is_exact_instance_of::<PyInt>()
        || value.is_exact_instance_of::<PyFloat>()
        || value.is_exact_instance_of::<PyBool>()
        || value.is_none();
    if is_immutable {
        return Some(value.clone());
    }
    if let Ok(dict) = value.cast_exact::<PyDict>() {
        // An allocation can let another thread run, so only the copy is iterated.
        let copied = dict.copy().ok()?;
        for (name, member) in copied.iter() {
            let name = name.cast_exact::<PyString>().ok()?;
            let own = copy(&member, depth + 1, count)?;
            if !own.is(&member) {
                copied.set_item(name, own).ok()?;
            }
        }
        return Some(copied.into_any());
    }
    let copy_item = |item| copy(&item, depth + 1, count);
    if let Ok(list) = value.cast_exact::<PyList>() {
        let items: Vec<_> = list.iter().map(copy_item).collect::<Option<_>>()?;
        return PyList::new(value.py(), items).ok().map(Bound::into_any);
    }
    let tuple = value.cast_exact::<PyTuple>().ok()?;
    let items: Vec<_> = tuple.iter().map(copy_item).collect::<Option<_>>()?;
    PyTuple::new(value.py(), items).ok().map(Bound::into_any)
}
