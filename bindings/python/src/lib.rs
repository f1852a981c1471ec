//! The native module `ep_sdk._native`. Every function that can block releases the GIL.

mod values;

use pyo3::prelude::*;

#[pymodule(gil_used = false)]
mod _native {
    use std::ffi::OsString;
    use std::path::PathBuf;

    use ep_facade::{Fault, VerifyOptions, read};
    use pyo3::prelude::*;
    use pyo3::pybacked::PyBackedBytes;

    #[pymodule_export]
    use crate::values::{copy_plain, encode_plain};

    /// Converts a fault to one of the exception classes in `_errors.py`.
    fn raised(fault: Fault) -> PyErr {
        Python::attach(|py| {
            let error = py
                .import("ep_sdk._errors")
                .and_then(|errors| errors.call_method1("from_fault", (fault.to_json(),)));
            error.map_or_else(|failure| failure, PyErr::from_value)
        })
    }

    #[pyclass(frozen, weakref, module = "ep_sdk._native")]
    struct Gate(ep_facade::Gate);

    #[pymethods]
    impl Gate {
        #[new]
        fn new(py: Python<'_>, settings: &str, home: Option<PathBuf>) -> PyResult<Self> {
            let open = || ep_facade::Gate::open(ep_facade::Settings { home, ..read(settings)? });
            py.detach(open).map(Self).map_err(raised)
        }

        fn reopen(&self, py: Python<'_>) -> PyResult<Self> {
            py.detach(|| self.0.reopen()).map(Self).map_err(raised)
        }

        fn at_test_gate(&self, py: Python<'_>) -> Option<Self> {
            py.detach(|| self.0.at_test_gate()).map(Self)
        }

        #[getter]
        fn home(&self) -> Option<&PathBuf> {
            self.0.home()
        }

        fn call(&self, py: Python<'_>, name: &str, members: &str) -> PyResult<String> {
            py.detach(|| self.0.call(name, members)).map_err(raised)
        }

        fn step_wait(&self, py: Python<'_>, waiter: &Waiter) -> PyResult<Option<String>> {
            py.detach(|| waiter.0.step(&self.0)).map_err(raised)
        }

        fn prepare(&self, py: Python<'_>, name: &str, args: &str, options: &str) -> PyResult<Call> {
            py.detach(|| ep_facade::Call::new(&self.0, name, args, read(options)?))
                .map(Call)
                .map_err(raised)
        }

        fn suspend(&self, py: Python<'_>) {
            py.detach(|| self.0.suspend());
        }

        fn resume(&self, py: Python<'_>) {
            py.detach(|| self.0.resume());
        }
    }

    #[pyclass(frozen, module = "ep_sdk._native")]
    struct Waiter(ep_facade::Waiter);

    #[pymethods]
    impl Waiter {
        #[new]
        fn new(py: Python<'_>, gate: &Gate, id: &str, timeout_ms: u64) -> PyResult<Self> {
            py.detach(|| ep_facade::Waiter::new(&gate.0, id, timeout_ms)).map(Self).map_err(raised)
        }
    }

    #[pyclass(frozen, module = "ep_sdk._native")]
    struct Call(ep_facade::Call);

    #[pymethods]
    impl Call {
        fn step(&self, py: Python<'_>) -> PyResult<bool> {
            py.detach(|| self.0.step()).map_err(raised)
        }

        fn take_update(&self, py: Python<'_>) -> PyResult<Option<(String, Option<String>)>> {
            let update = py.detach(|| self.0.take_update()).map_err(raised)?;
            Ok(update.map(|update| (update.request, update.waiting_for)))
        }

        fn ask(&self, py: Python<'_>) -> PyResult<(String, Option<String>)> {
            let update = py.detach(|| self.0.ask()).map_err(raised)?;
            Ok((update.request, update.waiting_for))
        }

        fn args(&self) -> PyResult<String> {
            self.0.args().map_err(raised)
        }

        fn keep_result(&self, json: String) -> PyResult<()> {
            self.0.keep_result(json).map_err(raised)
        }

        fn start(&self) -> PyResult<Running> {
            self.0.start().map(Running).map_err(raised)
        }

        fn report(&self, py: Python<'_>, outcome: &str, note: Option<String>) -> PyResult<()> {
            py.detach(|| self.0.report(outcome, note)).map_err(raised)
        }

        fn cancel(&self) {
            self.0.cancel();
        }

        fn abandon(&self, py: Python<'_>) {
            py.detach(|| self.0.abandon());
        }
    }

    #[pyclass(frozen, module = "ep_sdk._native")]
    struct Running(ep_facade::Running);

    #[pymethods]
    impl Running {
        #[getter]
        fn request_id(&self) -> String {
            self.0.request_id()
        }

        #[getter]
        fn idempotency_key(&self) -> String {
            self.0.idempotency_key()
        }

        #[getter]
        fn decision(&self) -> String {
            self.0.decision()
        }

        #[getter]
        fn lost(&self) -> Option<String> {
            self.0.lost()
        }

        fn request(&self) -> PyResult<String> {
            self.0.request().map_err(raised)
        }
    }

    #[pyclass(frozen, module = "ep_sdk._native")]
    struct Verification(ep_facade::Verification);

    #[pymethods]
    impl Verification {
        #[new]
        fn new(
            py: Python<'_>,
            evidence: &[u8],
            pins: Option<&str>,
            key: Option<&str>,
            at: Option<&str>,
            expect: Option<&str>,
            guests: bool,
        ) -> PyResult<Self> {
            py.detach(|| {
                ep_facade::Verification::new(
                    evidence,
                    &VerifyOptions { pins, key, at, expect, guests },
                )
            })
            .map(Self)
            .map_err(raised)
        }

        /// Each document is its bytes, or the reason why it could not be encoded.
        #[staticmethod]
        fn many(
            py: Python<'_>,
            documents: Vec<Bound<'_, PyAny>>,
            pins: Option<&str>,
            key: Option<&str>,
            at: Option<&str>,
            expect: Option<&str>,
            guests: bool,
        ) -> PyResult<Vec<Self>> {
            let documents = Vec::from_iter(documents.iter().map(|document| {
                document.extract::<PyBackedBytes>().map_err(|_| document.to_string())
            }));
            let options = VerifyOptions { pins, key, at, expect, guests };
            let results = py.detach(|| ep_facade::Verification::many(&documents, &options));
            Ok(results.map_err(raised)?.into_iter().map(Self).collect())
        }

        #[getter]
        fn valid(&self) -> bool {
            self.0.valid()
        }

        fn to_json(&self) -> PyResult<String> {
            self.0.to_json().map_err(raised)
        }

        fn why_not(&self, name: &str, args: &str, demands: &str) -> PyResult<Option<String>> {
            read(demands).and_then(|demands| self.0.why_not(name, args, demands)).map_err(raised)
        }
    }

    #[pyclass(frozen, module = "ep_sdk._native")]
    struct TestGate(ep_facade::TestGate);

    #[pymethods]
    impl TestGate {
        #[new]
        fn new(py: Python<'_>, settings: &str) -> PyResult<Self> {
            py.detach(|| ep_facade::TestGate::open(settings)).map(Self).map_err(raised)
        }

        fn call(&self, py: Python<'_>, command: &str) -> PyResult<String> {
            py.detach(|| self.0.call(command)).map_err(raised)
        }

        fn close(&self, py: Python<'_>) {
            py.detach(|| self.0.close());
        }
    }

    #[pyfunction]
    fn outcome_of(threw: bool, is_spent: Option<bool>) -> String {
        ep_facade::outcome_name(ep_facade::outcome_of(threw, is_spent))
    }

    #[pyfunction]
    fn offline(py: Python<'_>, name: &str, members: &str) -> PyResult<String> {
        py.detach(|| ep_facade::offline::call(name, members)).map_err(raised)
    }

    #[pyfunction]
    fn main(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| std::panic::catch_unwind(|| ep_cli::main(args)).unwrap_or(101))
    }
}
