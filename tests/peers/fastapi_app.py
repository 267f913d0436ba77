"""A service whose OpenAPI 3.1 document FastAPI generates. Routes echo what they understood."""

import socket
from typing import Annotated, Literal

import uvicorn
from fastapi import Cookie, Depends, FastAPI, Form, Header, Query, UploadFile
from fastapi.security import APIKeyHeader, HTTPBasic, HTTPBearer
from pydantic import BaseModel, Field

app = FastAPI(title="Notes", generate_unique_id_function=lambda route: route.name)
Bearer = Annotated[object, Depends(HTTPBearer())]
Basic = Annotated[object, Depends(HTTPBasic())]
Key = Annotated[str, Depends(APIKeyHeader(name="X-Key"))]


class Note(BaseModel):
    text: str
    stars: int = Field(default=1, gt=0)
    replies: list["Note"] = []


class Mail(BaseModel):
    kind: Literal["mail"]
    address: str


class Call(BaseModel):
    kind: Literal["call"]
    number: int


@app.get("/notes/{name}")
def read_note(
    name: str,
    bearer: Bearer,
    x_team: Annotated[str, Header()],
    tag: Annotated[list[str] | None, Query()] = None,
    limit: int = 10,
):
    right = bearer.credentials == "notes-token"
    return {"name": name, "team": x_team, "tag": tag, "limit": limit, "right": right}


@app.post("/notes")
def add_note(note: Note, key: Key, notify: bool = False):
    return {"note": note, "notify": notify, "right": key == "notes-token"}


@app.patch("/notes/{name}")
def change_note(name: str, note: Note):
    return note.model_dump(exclude_unset=True)


@app.put("/order")
def reorder(names: list[str]):
    return names


@app.post("/reminders")
def remind(how: Mail | Call):
    return how


@app.post("/rename")
def rename(to: Annotated[str, Form()], basic: Basic):
    return {"to": to, "right": (basic.username, basic.password) == ("ana", "hunter2")}


@app.post("/attachments")
def attach(file: UploadFile):
    return file.filename


@app.get("/me")
def me(visit: Annotated[str, Cookie()]):
    return visit


listener = socket.create_server(("127.0.0.1", 0))
print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}")
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
