//! Serves the page and its WebSocket on the loopback address, to those who have the token.

use super::session::Session;
use super::{Shared, spawn};
use crate::view::{DRAWING_MODULES, bundle};
use std::error::Error;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tungstenite::WebSocket;
use tungstenite::handshake::machine::TryParse;
use tungstenite::handshake::server::{Request, create_response, write_response};
use tungstenite::http::{Response, StatusCode, header};
use tungstenite::protocol::{Role, WebSocketConfig};

/// A client is dropped if it takes longer to send its request, or to take any of a reply.
const TIMEOUT: Duration = Duration::from_secs(10);
/// Browsers send the cookies of every other server on this host.
const MAX_REQUEST_BYTES: usize = 64 << 10;
/// The largest message from a page, which is a capture.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

const MODULES: [&str; 12] = [
    include_str!("page/dom.js"),
    include_str!("page/connection.js"),
    include_str!("page/viewport.js"),
    include_str!("page/transport.js"),
    include_str!("page/clips.js"),
    include_str!("page/diagram.js"),
    include_str!("page/parameters.js"),
    include_str!("page/graph.js"),
    include_str!("page/drive.js"),
    include_str!("page/retargeting.js"),
    include_str!("page/findings.js"),
    include_str!("page/main.js"),
];

pub struct Server {
    listener: TcpListener,
    port: u16,
    token: String,
    page: String,
    content_security_policy: String,
}

/// 128 random bits, in hexadecimal.
fn secret() -> Result<String, getrandom::Error> {
    Ok(format!("{:016x}{:016x}", getrandom::u64()?, getrandom::u64()?))
}

/// Takes the same time wherever the two differ.
fn is_same_secret(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
}

fn read_request(stream: &mut TcpStream) -> Result<Request, Box<dyn Error>> {
    let (deadline, mut bytes, mut chunk) = (Instant::now() + TIMEOUT, Vec::new(), [0; 4096]);
    while bytes.len() < MAX_REQUEST_BYTES {
        stream.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        match stream.read(&mut chunk)? {
            0 => break,
            count => bytes.extend(&chunk[..count]),
        }
        if let Some((_, request)) = Request::try_parse(&bytes)? {
            return Ok(request);
        }
    }
    Err("the request has no end".into())
}

impl Server {
    pub fn bind(port: u16) -> Result<Self, Box<dyn Error>> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .map_err(|cause| format!("cannot listen on port {port}: {cause}"))?;
        let (port, nonce) = (listener.local_addr()?.port(), secret()?);
        let page = include_str!("page/page.html")
            .replace("/*NONCE*/", &nonce)
            .replace("/*STYLE*/", include_str!("page/page.css"))
            .replace("/*SCRIPT*/", &bundle(DRAWING_MODULES.iter().chain(&MODULES)));
        let content_security_policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; \
             connect-src ws://127.0.0.1:{port} ws://localhost:{port}; base-uri 'none'; form-action 'none'; \
             frame-ancestors 'none'"
        );
        Ok(Self { listener, port, token: secret()?, page, content_security_policy })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    pub fn run(self, shared: &Arc<Shared>) {
        let server = Arc::new(self);
        for stream in server.listener.incoming() {
            let (server, shared) = (server.clone(), shared.clone());
            // A client's failure ends only its own connection.
            if stream.and_then(|stream| spawn(move || drop(server.serve(stream, &shared)))).is_err() {
                // The process is out of files or threads until a stalled client times out.
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    }

    fn serve(&self, mut stream: TcpStream, shared: &Shared) -> Result<(), Box<dyn Error>> {
        stream.set_write_timeout(Some(TIMEOUT))?;
        stream.set_nodelay(true)?;
        let Ok(request) = read_request(&mut stream) else {
            return self.reply(stream, StatusCode::BAD_REQUEST, "Expected a GET request.");
        };
        if let Err(reason) = self.authorize(&request) {
            return self.reply(stream, StatusCode::FORBIDDEN, reason);
        }
        match (request.uri().path(), create_response(&request)) {
            ("/", _) => self.reply(stream, StatusCode::OK, &self.page),
            ("/socket", Ok(response)) => {
                write_response(io::BufWriter::new(&stream), &response)?;
                let limit = Some(MAX_MESSAGE_BYTES);
                let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
                Session::new(WebSocket::from_raw_socket(stream, Role::Server, Some(config)), shared).run()
            }
            _ => self.reply(stream, StatusCode::NOT_FOUND, "There is nothing here but the preview's page."),
        }
    }

    /// The `Host` check stops DNS rebinding, and the `Origin` check stops other sites' scripts.
    fn authorize(&self, request: &Request) -> Result<(), &'static str> {
        let headers = request.headers();
        let is_ours = |host: &&str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
        };
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).filter(is_ours);
        let own_origin = format!("http://{}", host.ok_or("The Host header is not this server's address.")?);
        if headers.get_all(header::ORIGIN).iter().any(|origin| *origin != own_origin) {
            return Err("The request comes from another origin.");
        }
        let token =
            request.uri().query().and_then(|query| query.split('&').find_map(|it| it.strip_prefix("token=")));
        match token.is_some_and(|token| is_same_secret(token, &self.token)) {
            true => Ok(()),
            false => Err("The token is missing or wrong. Open the URL that `lissom preview` printed."),
        }
    }

    fn reply(&self, stream: TcpStream, status: StatusCode, body: &str) -> Result<(), Box<dyn Error>> {
        let kind = if status == StatusCode::OK { "html" } else { "plain" };
        let head = Response::builder()
            .status(status)
            .header(header::CONTENT_TYPE, format!("text/{kind}; charset=utf-8"))
            .header(header::CONTENT_LENGTH, body.len())
            .header(header::CONTENT_SECURITY_POLICY, &self.content_security_policy)
            .header(header::CACHE_CONTROL, "no-store")
            .header(header::REFERRER_POLICY, "no-referrer")
            .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
            .header(header::CONNECTION, "close")
            .body(())?;
        let mut out = io::BufWriter::new(stream);
        write_response(&mut out, &head)?;
        out.write_all(body.as_bytes())?;
        Ok(out.flush()?)
    }
}
