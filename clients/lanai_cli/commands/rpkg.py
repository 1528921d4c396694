"""`lanai rpkg`: its commands and their aliases."""

from lanai_cli.parsing import Entry, Group

group = Group(
    "rpkg",
    help="Work with package revisions.",
    epilog="""
    lanai rpkg clone blueprints.cluster.v1 cluster --repository edge-1
    lanai rpkg pull edge-1.cluster.v1 ./cluster
    lanai rpkg push edge-1.cluster.v1 ./cluster
    lanai rpkg propose edge-1.cluster.v1
    lanai rpkg diff edge-1.cluster.v1
    lanai rpkg approve edge-1.cluster.v1
    """,
    entries={
        "get": Entry("rpkg_get:get", ("list",)),
        "init": Entry("rpkg_create:init"),
        "clone": Entry("rpkg_create:clone"),
        "copy": Entry("rpkg_create:copy", ("edit", "restore")),
        "rollout": Entry("rpkg_create:rollout", ("roll-out",)),
        "pull": Entry("rpkg_transfer:pull", ("source", "read")),
        "push": Entry("rpkg_transfer:push", ("sink", "write")),
        "cat": Entry("rpkg_edit:cat"),
        "put": Entry("rpkg_edit:put"),
        "rm": Entry("rpkg_edit:rm"),
        "eval": Entry("rpkg_edit:evaluate"),
        "label": Entry("rpkg_edit:label"),
        "annotate": Entry("rpkg_edit:annotate"),
        "upgrade": Entry("rpkg_upgrade:upgrade"),
        "rebase": Entry("rpkg_upgrade:rebase"),
        "conflicts": Entry("rpkg_upgrade:conflicts"),
        "resolve": Entry("rpkg_upgrade:resolve"),
        "diff": Entry("rpkg_review:diff"),
        "history": Entry("rpkg_review:history"),
        "lineage": Entry("rpkg_review:lineage"),
        "propose": Entry("rpkg_lifecycle:propose"),
        "approve": Entry("rpkg_lifecycle:approve"),
        "reject": Entry("rpkg_lifecycle:reject"),
        "propose-delete": Entry("rpkg_lifecycle:propose_delete", ("propose-del",)),
        "del": Entry("rpkg_lifecycle:delete", ("delete",)),
    },
)
