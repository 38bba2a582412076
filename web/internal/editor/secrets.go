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
	"slices"
	"strings"

	"github.com/weirflow/weir/flow"
	"github.com/weirflow/weir/flowfile/disk"
	"github.com/weirflow/weir/flowfile/repo"
	"github.com/weirflow/weir/processors"
)

const (
	secretsScope = "web/secrets"
	keyFile      = "secret.key"
	keyVariable  = "WEIR_KEY"
	// generatedPrefix starts the name of a secret that was typed into a form.
	generatedPrefix = "secret-"
)

// A vault keeps the values of secrets encrypted. It forgets none, so that an old revision can be restored.
type vault struct {
	repo *repo.Repo
	aead cipher.AEAD
}

// open takes the key from the environment, else from a file that it makes if create is set.
func (v *vault) open(create bool) (err error) {
	if v.aead != nil {
		return nil
	}
	key, path := []byte(os.Getenv(keyVariable)), filepath.Join(v.repo.Dir(), keyFile)
	if len(key) == 0 {
		if key, err = os.ReadFile(path); errors.Is(err, fs.ErrNotExist) && create {
			key = []byte(rand.Text())
			err = writeKey(path, key)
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

func writeKey(path string, key []byte) error {
	f, err := disk.OS{}.Create(path)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(key, 0)
	return errors.Join(err, f.Sync(), f.Close(), disk.OS{}.SyncDir(filepath.Dir(path)))
}

// fill gives each secret that has no value its stored one.
func (v *vault) fill(d *flow.Definition) error {
	for i, s := range d.Secrets {
		sealed, err := v.repo.State(secretsScope, s.Name)
		if err != nil {
			return err
		}
		if sealed == nil || s.Value != "" {
			continue
		}
		if err := v.open(false); err != nil {
			return err
		}
		plain, err := v.aead.Open(nil, nil, sealed, []byte(s.Name))
		if err != nil {
			return fmt.Errorf("the secret %q was stored with another key than the one in %s or %s", s.Name, keyVariable, keyFile)
		}
		d.Secrets[i].Value = string(plain)
	}
	return nil
}

// changes returns the values that are new in d, encrypted.
func (v *vault) changes(old, d *flow.Definition) (map[string][]byte, error) {
	sealed := map[string][]byte{}
	for _, s := range d.Secrets {
		if s.Value != "" && !slices.Contains(old.Secrets, s) {
			if err := v.open(true); err != nil {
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
	for i, s := range c.Services {
		c.Services[i].Properties = c.sealed(s.Type, s.Properties)
	}
	for i, p := range c.Processors {
		c.Processors[i].Properties = c.sealed(p.Type, p.Properties)
	}
	if len(c.Secrets) > 0 {
		used := mentions(c.Definition, true)
		c.Secrets = slices.DeleteFunc(c.Secrets, func(s flow.Parameter) bool { return strings.HasPrefix(s.Name, generatedPrefix) && !used[s.Name] })
	}
}

func (c *Change) sealed(typeName string, settings []processors.Setting) []processors.Setting {
	t, err := c.editor.registry.Lookup(typeName)
	if err != nil {
		return settings
	}
	return c.sealedAs(t.Properties, settings)
}

func (c *Change) sealedAs(properties []processors.Property, settings []processors.Setting) []processors.Setting {
	settings = slices.Clone(settings)
	for i, s := range settings {
		at := processors.FindProperty(properties, s.Key)
		if at < 0 {
			continue
		}
		switch p, v := properties[at], &settings[i].Value; {
		case p.Kind == processors.ServiceKind && v.Shape == processors.Object:
			service, _ := v.Component()
			if sealed := (processors.Value{Shape: processors.Object, Fields: c.sealed(service.Type, service.Properties)}); len(sealed.Fields) > 0 {
				*v = with(*v, "properties", sealed)
			}
		case p.Kind == processors.TableKind:
			v.Items = slices.Clone(v.Items)
			for row := range v.Items {
				v.Items[row].Fields = c.sealedAs(p.Columns, v.Items[row].Fields)
			}
		case p.Kind == processors.SecretKind && v.Text != "" && !isReference(v.Text):
			name := generatedPrefix + strings.ToLower(rand.Text()[:10])
			c.Secrets, v.Text = append(c.Secrets, flow.Parameter{Name: name, Value: v.Text}), "#{"+name+"}"
		}
	}
	return settings
}

func isReference(text string) bool {
	names := flow.References(text)
	return len(names) == 1 && strings.HasPrefix(text, "#{") && strings.Index(text, "}") == len(text)-1
}
