# Generated from lanai/engine/v1/engine.proto. Do not edit.
import abc
from collections.abc import AsyncIterator as Stream
from typing import Any, ClassVar
import google.protobuf.empty_pb2
import lanai.engine.v1.access_calls_pb2
import lanai.engine.v1.access_pb2
import lanai.engine.v1.bulk_calls_pb2
import lanai.engine.v1.engine_pb2
import lanai.engine.v1.repository_calls_pb2
import lanai.engine.v1.repository_pb2
import lanai.engine.v1.review_calls_pb2
import lanai.engine.v1.review_pb2
import lanai.engine.v1.revision_calls_pb2
import lanai.engine.v1.revision_pb2


class CaDEngine(abc.ABC):
    DESCRIPTOR: ClassVar[Any] = lanai.engine.v1.engine_pb2.DESCRIPTOR.services_by_name["CaDEngine"]

    @abc.abstractmethod
    async def RegisterRepository(self, request: lanai.engine.v1.repository_calls_pb2.RegisterRepositoryRequest) -> lanai.engine.v1.repository_pb2.Repository: ...

    @abc.abstractmethod
    async def GetRepository(self, request: lanai.engine.v1.repository_calls_pb2.GetRepositoryRequest) -> lanai.engine.v1.repository_pb2.Repository: ...

    @abc.abstractmethod
    async def ListRepositories(self, request: lanai.engine.v1.repository_calls_pb2.ListRepositoriesRequest) -> lanai.engine.v1.repository_calls_pb2.ListRepositoriesResponse: ...

    @abc.abstractmethod
    async def UpdateRepository(self, request: lanai.engine.v1.repository_calls_pb2.UpdateRepositoryRequest) -> lanai.engine.v1.repository_pb2.Repository: ...

    @abc.abstractmethod
    async def SyncRepository(self, request: lanai.engine.v1.repository_calls_pb2.SyncRepositoryRequest) -> lanai.engine.v1.repository_pb2.Repository: ...

    @abc.abstractmethod
    async def UnregisterRepository(self, request: lanai.engine.v1.repository_calls_pb2.UnregisterRepositoryRequest) -> google.protobuf.empty_pb2.Empty: ...

    @abc.abstractmethod
    async def ReceiveWebhook(self, request: lanai.engine.v1.repository_calls_pb2.ReceiveWebhookRequest) -> google.protobuf.empty_pb2.Empty: ...

    @abc.abstractmethod
    async def GetPackage(self, request: lanai.engine.v1.revision_calls_pb2.GetPackageRequest) -> lanai.engine.v1.revision_pb2.Package: ...

    @abc.abstractmethod
    async def ListPackages(self, request: lanai.engine.v1.revision_calls_pb2.ListPackagesRequest) -> lanai.engine.v1.revision_calls_pb2.ListPackagesResponse: ...

    @abc.abstractmethod
    async def CreatePackage(self, request: lanai.engine.v1.revision_calls_pb2.CreatePackageRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def DeletePackage(self, request: lanai.engine.v1.revision_calls_pb2.DeletePackageRequest) -> lanai.engine.v1.revision_calls_pb2.DeletePackageResponse: ...

    @abc.abstractmethod
    async def CreatePackageRevision(self, request: lanai.engine.v1.revision_calls_pb2.CreatePackageRevisionRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def GetPackageRevision(self, request: lanai.engine.v1.revision_calls_pb2.GetPackageRevisionRequest) -> lanai.engine.v1.revision_pb2.PackageRevision: ...

    @abc.abstractmethod
    async def ListPackageRevisions(self, request: lanai.engine.v1.revision_calls_pb2.ListPackageRevisionsRequest) -> lanai.engine.v1.revision_calls_pb2.ListPackageRevisionsResponse: ...

    @abc.abstractmethod
    def WatchPackageRevisions(self, request: lanai.engine.v1.revision_calls_pb2.WatchPackageRevisionsRequest) -> Stream[lanai.engine.v1.revision_calls_pb2.WatchEvent]: ...

    @abc.abstractmethod
    async def UpdatePackageRevision(self, request: lanai.engine.v1.revision_calls_pb2.UpdatePackageRevisionRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def DeletePackageRevision(self, request: lanai.engine.v1.revision_calls_pb2.DeletePackageRevisionRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def ProposePackageRevision(self, request: lanai.engine.v1.revision_calls_pb2.MoveRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def ApprovePackageRevision(self, request: lanai.engine.v1.revision_calls_pb2.ApprovePackageRevisionRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def RejectPackageRevision(self, request: lanai.engine.v1.revision_calls_pb2.MoveRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def ProposePackageRevisionDeletion(self, request: lanai.engine.v1.revision_calls_pb2.MoveRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def ReadFiles(self, request: lanai.engine.v1.revision_calls_pb2.ReadFilesRequest) -> lanai.engine.v1.revision_calls_pb2.ReadFilesResponse: ...

    @abc.abstractmethod
    async def ReadLatestFiles(self, request: lanai.engine.v1.revision_calls_pb2.ReadFilesRequest) -> lanai.engine.v1.revision_calls_pb2.ReadFilesResponse: ...

    @abc.abstractmethod
    async def UpdateFiles(self, request: lanai.engine.v1.revision_calls_pb2.UpdateFilesRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def EvalFunction(self, request: lanai.engine.v1.revision_calls_pb2.EvalFunctionRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def UpdateSubpackage(self, request: lanai.engine.v1.revision_calls_pb2.UpdateSubpackageRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def RebasePackageRevision(self, request: lanai.engine.v1.review_calls_pb2.RebasePackageRevisionRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def ListConflicts(self, request: lanai.engine.v1.review_calls_pb2.ListConflictsRequest) -> lanai.engine.v1.review_calls_pb2.ListConflictsResponse: ...

    @abc.abstractmethod
    async def ResolveConflicts(self, request: lanai.engine.v1.review_calls_pb2.ResolveConflictsRequest) -> lanai.engine.v1.revision_calls_pb2.WriteResponse: ...

    @abc.abstractmethod
    async def DiffPackageRevisions(self, request: lanai.engine.v1.review_calls_pb2.DiffPackageRevisionsRequest) -> lanai.engine.v1.review_calls_pb2.DiffPackageRevisionsResponse: ...

    @abc.abstractmethod
    async def ListHistory(self, request: lanai.engine.v1.review_calls_pb2.ListHistoryRequest) -> lanai.engine.v1.review_calls_pb2.ListHistoryResponse: ...

    @abc.abstractmethod
    async def GetLineage(self, request: lanai.engine.v1.review_calls_pb2.GetLineageRequest) -> lanai.engine.v1.review_pb2.Lineage: ...

    @abc.abstractmethod
    def RollOut(self, request: lanai.engine.v1.bulk_calls_pb2.RollOutRequest) -> Stream[lanai.engine.v1.bulk_calls_pb2.ItemResult]: ...

    @abc.abstractmethod
    def UpgradePackages(self, request: lanai.engine.v1.bulk_calls_pb2.UpgradePackagesRequest) -> Stream[lanai.engine.v1.bulk_calls_pb2.ItemResult]: ...

    @abc.abstractmethod
    def MovePackageRevisions(self, request: lanai.engine.v1.bulk_calls_pb2.MovePackageRevisionsRequest) -> Stream[lanai.engine.v1.bulk_calls_pb2.ItemResult]: ...

    @abc.abstractmethod
    async def GetIdentity(self, request: lanai.engine.v1.access_calls_pb2.GetIdentityRequest) -> lanai.engine.v1.access_pb2.Identity: ...

    @abc.abstractmethod
    async def CreateToken(self, request: lanai.engine.v1.access_calls_pb2.CreateTokenRequest) -> lanai.engine.v1.access_pb2.Token: ...

    @abc.abstractmethod
    async def ListTokens(self, request: lanai.engine.v1.access_calls_pb2.ListTokensRequest) -> lanai.engine.v1.access_calls_pb2.ListTokensResponse: ...

    @abc.abstractmethod
    async def RevokeToken(self, request: lanai.engine.v1.access_calls_pb2.RevokeTokenRequest) -> google.protobuf.empty_pb2.Empty: ...

    @abc.abstractmethod
    async def GrantRole(self, request: lanai.engine.v1.access_calls_pb2.RoleBindingRequest) -> lanai.engine.v1.access_pb2.RoleBinding: ...

    @abc.abstractmethod
    async def ListRoleBindings(self, request: lanai.engine.v1.access_calls_pb2.ListRoleBindingsRequest) -> lanai.engine.v1.access_calls_pb2.ListRoleBindingsResponse: ...

    @abc.abstractmethod
    async def RevokeRole(self, request: lanai.engine.v1.access_calls_pb2.RoleBindingRequest) -> google.protobuf.empty_pb2.Empty: ...
