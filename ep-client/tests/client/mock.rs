//! A mock HTTP server on loopback, which sends the reply that a test chooses, or hangs up.

use std::io::{BufRead as _, BufReader, Read as _, Write as _};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub(crate) struct Received {
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Received {
    pub(crate) fn path(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    /// Forwards this request to the server at `address`, and returns its raw response.
    pub(crate) fn relay(&self, address: SocketAddr) -> String {
        let (mut stream, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
        write!(stream, "{}connection: close\r\n\r\n{}", self.head, self.body).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }
}

pub(crate) struct Mock {
    pub(crate) url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Mock {
    /// Starts a server. `answer` receives each request and the number of earlier requests.
    pub(crate) fn new(mut answer: impl FnMut(&Received, usize) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            received: Arc::default(),
        };
        let log = Arc::clone(&mock.received);
        std::thread::spawn(move || {
            for (count, stream) in listener.incoming().enumerate() {
                let mut stream = stream.unwrap();
                let received = read(&stream);
                log.lock().unwrap().push(received.clone());
                let _ = stream.write_all(answer(&received, count).as_bytes());
            }
        });
        mock
    }

    pub(crate) fn calls_to(&self, ending: &str) -> usize {
        self.received
            .lock()
            .unwrap()
            .iter()
            .filter(|received| received.path().ends_with(ending))
            .count()
    }
}

fn read(stream: &TcpStream) -> Received {
    let mut reader = BufReader::new(stream);
    let lines = Vec::from_iter(
        (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()),
    );
    let length = lines.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    Received { head: lines.join("\r\n") + "\r\n", body }
}

pub(crate) fn reply(status: u64, headers: &str, body: impl std::fmt::Display) -> String {
    format!("HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}\r\n{body}")
}
