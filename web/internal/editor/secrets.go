package editor

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/disk"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

const (
	secretsScope = "web/secrets"
	keyVariable  = "WEIR_KEY"
)

var errOtherKey = errors.New("was stored with another key than the one in " + keyVariable + " or " + repo.KeyFile)

// generatedName is that of a secret which was typed into a property.
var generatedName = regexp.MustCompile(`^secret-[a-z2-7]{12}$`)

// A vault keeps the values of secrets encrypted. It forgets none, so that an old revision can be restored.
type vault struct {
	repo *repo.Repo
	aead cipher.AEAD
	// isShared is for a node of a cluster. It makes up no key, which the others would lack, and goes on without the secrets that it cannot open.
	isShared bool
}

// open takes the key from the environment, else from a file that it makes if create is set.
func (v *vault) open(create bool) (err error) {
	if v.aead != nil {
		return nil
	}
	key, path := []byte(os.Getenv(keyVariable)), filepath.Join(v.repo.Dir(), repo.KeyFile)
	if len(key) == 0 {
		if create {
			err = makeKey(path)
		}
		if err == nil {
			key, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return fmt.Errorf("the key to the secrets cannot be had; restore its file, or set %s: %w", keyVariable, err)
	}
	digest := sha256.Sum256(key)
	block, err := aes.NewCipher(digest[:])
	if err == nil {
		v.aead, err = cipher.NewGCMWithRandomNonce(block)
	}
	return err
}

// makeKey sees that there is a durable key file. It gets its name only once it is whole, since any bytes pass for a key.
func makeKey(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		temp := path + ".new"
		_ = os.Remove(temp)
		f, err := disk.OS{}.Create(temp)
		if err != nil {
			return err
		}
		_, err = f.WriteAt([]byte(rand.Text()), 0)
		if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
			err = os.Rename(temp, path)
		}
		if err != nil {
			return err
		}
	}
	return disk.OS{}.SyncDir(filepath.Dir(path))
}

// fill gives each secret that has no value its encrypted one from newer, or else the stored one.
func (v *vault) fill(d *flow.Definition, newer map[string][]byte) (err error) {
	for i, s := range d.Secrets {
		sealed := newer[s.Name]
		if sealed == nil {
			if sealed, err = v.repo.State(secretsScope, s.Name); err != nil {
				return err
			}
		}
		if sealed == nil || s.Value != "" {
			continue
		}
		if d.Secrets[i].Value, err = v.reveal(s.Name, sealed); err != nil && !v.isShared {
			return err
		}
	}
	return nil
}

func (v *vault) reveal(name string, sealed []byte) (string, error) {
	if err := v.open(false); err != nil {
		return "", err
	}
	plain, err := v.aead.Open(nil, nil, sealed, []byte(name))
	if err != nil {
		return "", fmt.Errorf("the secret %q %w", name, errOtherKey)
	}
	return string(plain), nil
}

// locked returns an error if a flow that has been filled lacks a secret that is stored.
func (v *vault) locked(d *flow.Definition) error {
	for _, s := range d.Secrets {
		if sealed, _ := v.repo.State(secretsScope, s.Name); sealed != nil && s.Value == "" {
			return fmt.Errorf("this node cannot decrypt the secret %q; start it with the %s that the other nodes have", s.Name, keyVariable)
		}
	}
	return nil
}

// prepare gets the key for a new secret.
func (v *vault) prepare(d *flow.Definition) error {
	switch {
	case !v.isShared:
		return v.open(true)
	case v.open(false) != nil:
		return Refusal("Secrets reach the other nodes encrypted. Start every node with the same long random text in " + keyVariable + " first.")
	case v.locked(d) != nil:
		return Refusal("This node has another " + keyVariable + " than the one that encrypted the flow's secrets. Use another node, or type all of them anew.")
	}
	return nil
}

// CheckKey returns an error if there is a key, and it does not open the stored flow's secrets.
// That there is none is no fault: it may be in the server's environment alone.
func CheckKey(r *repo.Repo) error {
	ed := &Editor{repo: r}
	// Damage to the database is for its own check to find.
	revisions, _ := ed.Revisions()
	if len(revisions) == 0 {
		return nil
	}
	d, err := ed.definitionAt(revisions[0].Number)
	if err == nil {
		err = (&vault{repo: r}).fill(d, nil)
	}
	if errors.Is(err, errOtherKey) {
		return err
	}
	return nil
}

// changes returns the values that are new in d, encrypted.
func (v *vault) changes(old, d *flow.Definition) (map[string][]byte, error) {
	sealed := map[string][]byte{}
	for _, s := range d.Secrets {
		if s.Value != "" && !slices.Contains(old.Secrets, s) {
			if err := v.prepare(d); err != nil {
				return nil, err
			}
			sealed[s.Name] = v.aead.Seal(nil, nil, []byte(s.Value), []byte(s.Name))
		}
	}
	return sealed, nil
}

// sealSecrets moves each secret that was typed into a property out of the flow
// file, under a new name, and drops such names that are no longer used.
func (c *Change) sealSecrets() {
	rewriteProperties(c.Definition, c.editor.registry, func(p processors.Property, v *processors.Value) {
		if p.Kind == processors.SecretKind && v.Text != "" && !isReference(v.Text) {
			name := "secret-" + strings.ToLower(rand.Text()[:12])
			c.Secrets, v.Text = append(c.Secrets, flow.Parameter{Name: name, Value: v.Text}), "#{"+name+"}"
		}
	})
	if len(c.Secrets) > 0 {
		used := mentions(c.Definition, true)
		c.Secrets = slices.DeleteFunc(c.Secrets, func(s flow.Parameter) bool { return generatedName.MatchString(s.Name) && !used[s.Name] })
	}
}

func isReference(text string) bool {
	names := flow.References(text)
	return len(names) == 1 && strings.HasPrefix(text, "#{") && strings.Index(text, "}") == len(text)-1
}
