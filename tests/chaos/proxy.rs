//! Stands between one worker and Postgres, and can stop a chosen commit on its way there or back.

use std::sync::{Arc, Mutex};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream, UnixStream};
use tokio::sync::oneshot;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    /// Postgres has not seen the commit.
    Before,
    /// Postgres has committed, and the worker has not heard.
    After,
}

/// A commit that has been stopped. Dropping this drops its connection.
pub struct Caught(oneshot::Sender<()>);

impl Caught {
    pub fn release(self) {
        self.0.send(()).ok();
    }
}

struct Trap {
    event: &'static str,
    side: Side,
    sprung: oneshot::Sender<Caught>,
}

impl Trap {
    /// Returns once the commit is released, or None if its connection is to drop.
    async fn spring(self) -> Option<()> {
        let (release, released) = oneshot::channel();
        self.sprung.send(Caught(release)).ok()?;
        released.await.ok()
    }
}

#[derive(Clone)]
pub struct Proxy {
    pub url: String,
    trap: Arc<Mutex<Option<Trap>>>,
}

impl Proxy {
    pub async fn start(database_url: &str) -> Self {
        let (path, folder) = database_url.split_once("?host=").unwrap();
        let socket = format!("{folder}/.s.PGSQL.5432");
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url =
            path.replacen("@/", &format!("@{}/", listener.local_addr().unwrap()), 1) + "?sslmode=disable";
        let proxy = Self { url, trap: Arc::default() };
        let serving = proxy.clone();
        tokio::spawn(async move {
            while let Ok((worker, _)) = listener.accept().await {
                tokio::spawn(serving.clone().relay(worker, socket.clone()));
            }
        });
        proxy
    }

    /// Catches the next commit that has an event of this type.
    pub fn catch(&self, event: &'static str, side: Side) -> oneshot::Receiver<Caught> {
        let (sprung, caught) = oneshot::channel();
        *self.trap.lock().unwrap() = Some(Trap { event, side, sprung });
        caught
    }

    async fn relay(self, mut worker: TcpStream, socket: String) -> Option<()> {
        worker.set_nodelay(true).ok()?;
        let mut postgres = UnixStream::connect(socket).await.ok()?;
        let (mut up, mut down, mut on_answer) = (vec![0; 1 << 16], vec![0; 1 << 16], None::<Trap>);
        loop {
            tokio::select! {
                read = worker.read(&mut up) => {
                    let bytes = &up[..read.ok().filter(|length| *length > 0)?];
                    let trap = self.trap.lock().unwrap().take_if(|trap| String::from_utf8_lossy(bytes).contains(trap.event));
                    match trap {
                        Some(trap) if trap.side == Side::Before => trap.spring().await?,
                        Some(trap) => on_answer = Some(trap),
                        None => {}
                    }
                    postgres.write_all(bytes).await.ok()?;
                }
                read = postgres.read(&mut down) => {
                    let bytes = &down[..read.ok().filter(|length| *length > 0)?];
                    if let Some(trap) = on_answer.take() {
                        trap.spring().await?;
                    }
                    worker.write_all(bytes).await.ok()?;
                }
            }
        }
    }
}
