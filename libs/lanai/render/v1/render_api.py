# Generated from lanai/render/v1/render.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import lanai.render.v1.render_pb2


class Renderer(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.render.v1.render_pb2.DESCRIPTOR.services_by_name["Renderer"]

    @abc.abstractmethod
    async def Render(self, request: lanai.render.v1.render_pb2.RenderRequest) -> lanai.render.v1.render_pb2.RenderResponse: ...

    @abc.abstractmethod
    async def Eval(self, request: lanai.render.v1.render_pb2.EvalRequest) -> lanai.render.v1.render_pb2.RenderResponse: ...
