package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"

	"github.com/weirflow/weir/flow/cluster"
)

func TestANodeLogsInToNATSOverTLS(t *testing.T) {
	f := newFolder(t)
	cert, key, _ := newCertificate()
	user := must(nkeys.CreateUser())
	f.write("cert.pem", cert)
	f.write("key.pem", key)
	f.write("user.nk", string(must(user.Seed())))
	address := f.nats(1, fmt.Sprintf("tls {cert_file: cert.pem, key_file: key.pem, ca_file: cert.pem, verify: true}\n"+
		"authorization {users: [{user: weir, password: right-password}, {nkey: %s}]}", must(user.PublicKey())))[0].address
	secure := []string{"--cluster-ca", "../cert.pem", "--cluster-cert", "../cert.pem", "--cluster-key", "../key.pem"}
	a := f.node("a", "tls://weir:right-password@"+address, secure...)
	f.node("b", "nats://"+address, append(secure, "--cluster-credentials", "../user.nk")...)
	await(t, "both have joined", func() bool { return len(a.inState(cluster.Active)) == 2 })

	wrong := f.node("c", "tls://weir:wrong-password@"+address, secure...)
	wrong.awaitFinding("WEIR_NATS_PASSWORD")
	f.node("d", "tls://weir:right-password@"+address).awaitFinding("name its authority with --cluster-ca")
	f.node("e", "tls://weir:right-password@"+address, secure[:2]...).awaitFinding("--cluster-cert")
	shown := fmt.Sprint(a.overview(), wrong.overview(), wrong.status())
	if wrong.stop(syscall.SIGTERM, 0); strings.Contains(shown+wrong.stderr.String(), "-password") {
		t.Errorf("a password shows:\n%s\n%s", shown, &wrong.stderr)
	}
}

func TestWrongClusterFlagsAreRefused(t *testing.T) {
	f := newFolder(t)
	f.write("text", "no key")
	url := "nats://" + freeAddress()
	for flags, text := range map[string]string{
		"--node a": "--node needs --cluster",
		"--cluster http://user:secret@127.0.0.1:1":         "nats://HOST:PORT",
		"--cluster " + url + " --node a/b":                 "cannot name a node",
		"--cluster " + url + " --cluster-name a.b":         "cannot name a cluster",
		"--cluster " + url + " --cluster-replicas 9":       "1 to 5",
		"--cluster " + url + " --cluster-credentials text": "neither",
		"--cluster " + url + " --cluster-ca text":          "certificate",
		"--cluster " + url + " --node-url javascript:x":    "--node-url",
		"--cluster " + url + " --flow none.yaml":           "none.yaml",
		"--cluster " + url + " --param a=b":                "--flow",
	} {
		f.run("serve --listen 127.0.0.1:0 "+flags, 2, text)
	}
}

func TestANodeLogsInWithACredentialsFile(t *testing.T) {
	f := newFolder(t)
	operator, system, account, user := must(nkeys.CreateOperator()), must(nkeys.CreateAccount()), must(nkeys.CreateAccount()), must(nkeys.CreateUser())
	systemClaims, claims := jwt.NewAccountClaims(must(system.PublicKey())), jwt.NewAccountClaims(must(account.PublicKey()))
	claims.Limits.DiskStorage = jwt.NoLimit
	f.write("operator.jwt", must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)))
	f.write("user.creds", string(must(jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), must(user.Seed())))))
	server := f.nats(1, fmt.Sprintf("operator: operator.jwt\nsystem_account: %s\nresolver: MEMORY\nresolver_preload: {%[1]s: %q, %s: %q}",
		systemClaims.Subject, must(systemClaims.Encode(operator)), claims.Subject, must(claims.Encode(operator))))[0]
	awaitPrimary(t, f.node("a", "nats://"+server.address, "--cluster-credentials", "../user.creds"))
}
