//! A TCP relay on loopback that stands for distance: it delays the bytes in each direction, and
//! counts round trips.
//!
//! Each direction has a thread that reads and one that writes, so bytes that are sent together
//! arrive together. It uses no async runtime, whose timers count in whole milliseconds.

use std::io::{self, Read as _, Write as _};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use crate::common::{BenchResult, median};

/// A relay, which listens until the process ends.
pub(crate) struct Relay {
    pub(crate) port: u16,
    round_trips: Arc<AtomicU32>,
}

impl Relay {
    /// Relays to the port `target`, and delays each direction by half of `delay`.
    pub(crate) fn start(target: u16, delay: Duration) -> BenchResult<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let relay = Self { port: listener.local_addr()?.port(), round_trips: Arc::default() };
        let round_trips = Arc::clone(&relay.round_trips);
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Err(error) = connect(&client, target, delay / 2, Arc::clone(&round_trips)) {
                    eprintln!("the relay dropped a connection: {error}");
                }
            }
        });
        Ok(relay)
    }

    /// How many times a client has sent after being answered, over all connections.
    pub(crate) fn round_trips(&self) -> u32 {
        self.round_trips.load(Ordering::SeqCst)
    }
}

/// The median time, in milliseconds, of an echo through a relay with `delay`.
pub(crate) fn round_trip_time(delay: Duration) -> BenchResult<f64> {
    let echo = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let relay = Relay::start(echo.local_addr()?.port(), delay)?;
    let mut near = TcpStream::connect((Ipv4Addr::LOCALHOST, relay.port))?;
    let (far, _) = echo.accept()?;
    std::thread::spawn(move || io::copy(&mut &far, &mut &far));
    let times = (0..51).map(|_| {
        let started = Instant::now();
        near.write_all(&[0])?;
        near.read_exact(&mut [0])?;
        Ok(started.elapsed().as_secs_f64() * 1e3)
    });
    Ok(median(times.collect::<io::Result<_>>()?))
}

fn connect(
    client: &TcpStream,
    target: u16,
    one_way: Duration,
    round_trips: Arc<AtomicU32>,
) -> io::Result<()> {
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, target))?;
    let is_answered = Arc::new(AtomicBool::new(true));
    let answer = Arc::clone(&is_answered);
    let count = move || {
        if is_answered.swap(false, Ordering::SeqCst) {
            round_trips.fetch_add(1, Ordering::SeqCst);
        }
    };
    forward(client, &server, one_way, count, || {})?;
    forward(&server, client, one_way, || {}, move || answer.store(true, Ordering::SeqCst))
}

/// Copies one direction, until either end closes.
fn forward(
    from: &TcpStream,
    to: &TcpStream,
    delay: Duration,
    after_read: impl Fn() + Send + 'static,
    before_write: impl Fn() + Send + 'static,
) -> io::Result<()> {
    let mut from = from.try_clone()?;
    let mut to = to.try_clone()?;
    to.set_nodelay(true)?;
    let (sender, in_transit) = mpsc::channel();
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 18];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            after_read();
            let bytes = buffer.get(..length).unwrap_or_default().to_vec();
            if sender.send((Instant::now() + delay, bytes)).is_err() {
                break;
            }
        }
    });
    std::thread::spawn(move || {
        let mut next = in_transit.recv().ok();
        while let Some((due, mut bytes)) = next.take() {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
            // Whatever else has fallen due goes in the same write.
            for (due, more) in in_transit.try_iter() {
                if due > Instant::now() {
                    next = Some((due, more));
                    break;
                }
                bytes.extend(more);
            }
            before_write();
            if to.write_all(&bytes).is_err() {
                break;
            }
            next = next.or_else(|| in_transit.recv().ok());
        }
        to.shutdown(Shutdown::Both)
    });
    Ok(())
}
