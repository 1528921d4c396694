// Publishes a package with one ConfigMap. Usage: publish REPOSITORY PACKAGE
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	lanai "example.com/publish/gen/lanai/engine/v1"
)

const configMap = `apiVersion: v1
kind: ConfigMap
metadata:
  name: greeting
data:
  text: Hello from Go
`

func publish(ctx context.Context, engine lanai.CaDEngineClient, repository, pkg string) error {
	draft, err := engine.CreatePackageRevision(ctx, &lanai.CreatePackageRevisionRequest{
		PackageRevision: &lanai.PackageRevision{
			Spec: &lanai.PackageRevisionSpec{Repository: repository, PackageName: pkg, WorkspaceName: "v1"},
		},
	})
	if err != nil {
		return err
	}
	name := draft.PackageRevision.Metadata.Name

	// Each write names the version that it builds on, and returns the next.
	edited, err := engine.UpdateFiles(ctx, &lanai.UpdateFilesRequest{
		Name:            name,
		ResourceVersion: draft.PackageRevision.Metadata.ResourceVersion,
		Files:           map[string]*lanai.File{"greeting.yaml": {Data: []byte(configMap)}},
		Partial:         true,
	})
	if err != nil {
		return err
	}
	proposed, err := engine.ProposePackageRevision(ctx, &lanai.MoveRequest{
		Name:            name,
		ResourceVersion: edited.PackageRevision.Metadata.ResourceVersion,
	})
	if err != nil {
		return err
	}
	published, err := engine.ApprovePackageRevision(ctx, &lanai.ApprovePackageRevisionRequest{
		Name:            name,
		ResourceVersion: proposed.PackageRevision.Metadata.ResourceVersion,
	})
	if err != nil {
		return err
	}
	fmt.Printf("Published %s as revision %d\n", name, published.PackageRevision.Spec.Revision)
	return nil
}

// report prints the causes of an error. To handle one, match on its Reason.
func report(err error) {
	failure := status.Convert(err)
	fmt.Fprintf(os.Stderr, "%s: %s\n", failure.Code(), failure.Message())
	for _, detail := range failure.Details() {
		if causes, ok := detail.(*lanai.ErrorDetail); ok {
			for _, cause := range causes.Violations {
				fmt.Fprintf(os.Stderr, "  %s (%s): %s\n", cause.Reason, cause.Object, cause.Hint)
			}
		}
	}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: publish REPOSITORY PACKAGE")
	}
	// Plain text suits loopback only. Elsewhere, use credentials.NewTLS.
	conn, err := grpc.NewClient(os.Getenv("LANAI_SERVER"), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+os.Getenv("LANAI_TOKEN"))
	if err := publish(ctx, lanai.NewCaDEngineClient(conn), os.Args[1], os.Args[2]); err != nil {
		report(err)
		os.Exit(1)
	}
}
