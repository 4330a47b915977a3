//go:build image

// Package image runs the contents of the container image that make test-image builds. It needs Linux, root and buildah.
package image

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"counterfoil/internal/secret"
	. "counterfoil/test/bed"
)

func TestMain(m *testing.M) { Main(m) }

var image = flag.String("image", "localhost/counterfoil", "the image to run, in buildah's storage")

// secretsFolder is where deploy/kubernetes.yaml mounts its Secret.
const secretsFolder = "/etc/counterfoil"

// imageConfig is what an image tells a container runtime about how to run it.
type imageConfig struct {
	User                 string
	Env, Entrypoint, Cmd []string
}

func buildah(t *testing.T, args ...string) string {
	t.Helper()
	ran := Run(t, "buildah", os.Environ(), "", args...)
	Equal(t, "the status of buildah, which said "+ran.Stderr, ran.Status, 0)
	return strings.TrimSpace(ran.Stdout)
}

// unpack returns the image's configuration, and a folder with a copy of its files.
func unpack(t *testing.T) (imageConfig, string) {
	t.Helper()
	var inspected struct{ OCIv1 struct{ Config imageConfig } }
	Check(t, json.Unmarshal([]byte(buildah(t, "inspect", "--type=image", *image)), &inspected))
	container := buildah(t, "from", "--pull-never", *image)
	defer buildah(t, "rm", container)
	root := Folder(t)
	copied := Run(t, "cp", nil, "", "-a", buildah(t, "mount", container)+"/.", root)
	Equal(t, "copying the image's files", copied, Ran{})
	return inspected.OCIv1.Config, root
}

// launcher returns a program that runs the image's entry point as the image's user, with root mounted read-only as its whole file
// system. It uses no container runtime, since those need cgroups that a container or a CI job often lacks. Each step replaces
// the process, so that a signal reaches the node, and the mount ends with the node.
func launcher(t *testing.T, config imageConfig, root string) string {
	t.Helper()
	const script = `#!/bin/sh
exec unshare --mount sh -c 'mount --bind -o ro "$0" "$0" && exec chroot --userspec=%s --groups= "$0" "$@"' '%s' %s "$@"
`
	path := WriteFile(t, "counterfoil", fmt.Sprintf(script, config.User, root, strings.Join(config.Entrypoint, " ")))
	Check(t, os.Chmod(path, 0o700))
	return path
}

// mountSecret writes a file as Kubernetes does for the manifest, readable through the group alone. It returns the path in the image.
func mountSecret(t *testing.T, root, name, value string) string {
	t.Helper()
	path := filepath.Join(secretsFolder, name)
	Check(t, os.MkdirAll(root+secretsFolder, 0o755))
	Check(t, os.WriteFile(root+path, []byte(value+"\n"), 0o440))
	Check(t, os.Chown(root+path, 0, 65534))
	return path
}

func TestImageVerifiesAnAddressAsNonRootOnAReadOnlyFileSystem(t *testing.T) {
	config, root := unpack(t)
	program, db, relay, address := launcher(t, config, root), EmptyDatabase(t), NewRelay(t), FreeAddress(t)
	Contains(t, string(Must(os.ReadFile(root+"/etc/ssl/certs/ca-certificates.crt"))(t)), "BEGIN CERTIFICATE")
	variables := slices.Concat(config.Env, []string{
		"PATH=" + os.Getenv("PATH") + ":/usr/sbin", // for the launcher
		"COUNTERFOIL_LISTEN=" + address,
		// The requests below name another host than this, as a probe does, which names the pod's address.
		"COUNTERFOIL_PUBLIC_URL=https://verify.example.com",
		"COUNTERFOIL_MAIL_FROM=verify@example.com",
		// The database's socket is outside the image, so the node reaches it over TCP.
		"COUNTERFOIL_DATABASE_URL_FILE=" + mountSecret(t, root, "database-url", db.Distant(t, 0).URL),
		"COUNTERFOIL_SECRET_KEYS_FILE=" + mountSecret(t, root, "secret-keys", secret.NewServerKey()),
		"COUNTERFOIL_SMTP_URL_FILE=" + mountSecret(t, root, "smtp-url", "smtp://"+relay.Address),
	})
	node := Spawn(t, program, variables, config.Cmd...)
	node.AwaitOutput(`"msg":"started"`)

	process := fmt.Sprint("/proc/", node.PID())
	Contains(t, string(Must(os.ReadFile(process+"/status"))(t)), "Uid:\t65534\t65534\t65534", "CapEff:\t0000000000000000")
	Contains(t, fmt.Sprint(os.WriteFile(process+"/root/probe", nil, 0o600)), "read-only file system")

	key := secret.NewAPIKey()
	keyFile := mountSecret(t, root, "api-key", key)
	for _, outcome := range []string{"was added", "already exists"} {
		Contains(t, Run(t, program, variables, "", "api-keys", "create", "my-app", "--if-missing", "--secret-file", keyFile).Stderr, outcome)
	}
	api := NewAPI(t, "http://"+address, key)
	for _, probe := range []string{"/healthz", "/readyz"} {
		api.Visitor().Open(probe).Says(200, "ok")
	}
	api.Create("1", "ana@example.com").Want(201)
	db.Await("accepted", "SELECT state FROM outbox_events")
	api.Confirm(relay.Await("ana@example.com", 1).Token()).Want(200)
	db.Expect("verified link", Statuses)

	Equal(t, "the status of audit", Run(t, program, variables, "", "audit").Status, 0)
	Equal(t, "the exit status", node.Stop(syscall.SIGTERM), 0)
	Lacks(t, node.Output(), `"level":"ERROR"`)
}
