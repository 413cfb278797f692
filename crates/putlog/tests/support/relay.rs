//! A proxy on loopback, in front of a database server.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
};

use url::Url;

/// The same database through a relay. `on_request` sees all that clients send, and `on_greeting` may hold up or change
/// the first that the server sends on each connection.
pub fn relayed(
    database: &Url,
    on_request: impl Fn(&mut Vec<u8>) + Clone + Send + 'static,
    on_greeting: impl Fn(&mut Vec<u8>) + Clone + Send + 'static,
) -> Url {
    let (listener, port, mut url) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), database.port().unwrap(), database.clone());
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let (server, mut on_greeting) =
                (TcpStream::connect(("127.0.0.1", port)).unwrap(), Some(on_greeting.clone()));
            copy(client.try_clone().unwrap(), server.try_clone().unwrap(), on_request.clone());
            copy(server, client, move |bytes| on_greeting.take().iter().for_each(|change| change(bytes)));
        }
    });
    url
}

fn copy(mut from: TcpStream, mut to: TcpStream, mut change: impl FnMut(&mut Vec<u8>) + Send + 'static) {
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let mut bytes = buffer[..length].to_vec();
            change(&mut bytes);
            to.write_all(&bytes).ok();
        }
        to.shutdown(Shutdown::Both).ok();
    });
}
