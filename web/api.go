package web

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"time"

	"github.com/weirflow/weir/flow/engine"
	"github.com/weirflow/weir/templates"
)

func (s *Server) addAPI(mux *http.ServeMux) {
	e := s.config.Engine
	mux.HandleFunc("GET /api/v1/status", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, e.Status()) })
	mux.HandleFunc("GET /api/v1/live", s.live)
	mux.HandleFunc("GET /api/v1/flow.yaml", s.flowFile)
	mux.HandleFunc("POST /api/v1/flow/start", s.switcher(e.Start))
	mux.HandleFunc("POST /api/v1/flow/stop", s.switcher(e.Stop))
	mux.HandleFunc("POST /api/v1/processors/{id}/start", s.switcher(e.Start))
	mux.HandleFunc("POST /api/v1/processors/{id}/stop", s.switcher(e.Stop))
	mux.HandleFunc("POST /api/v1/processors/{id}/quarantine/replay", s.replay)
	mux.HandleFunc("GET /api/v1/processors/{id}/sample", s.sample)
	mux.HandleFunc("GET /api/v1/examples", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, templates.Examples()) })
	mux.HandleFunc("POST /api/v1/examples/{id}/open", s.openExample)
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(status)
	// It fails only if the client has gone.
	_ = json.NewEncoder(w).Encode(body)
}

// A problem is the body of an error, as in RFC 9457.
type problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
}

func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	writeJSON(w, status, problem{http.StatusText(status), status, detail})
}

func (s *Server) writeError(w http.ResponseWriter, err error) {
	if errors.Is(err, engine.ErrNotFound) {
		writeProblem(w, http.StatusNotFound, err.Error())
		return
	}
	s.config.Log.Error("a request failed", "error", err)
	writeProblem(w, http.StatusInternalServerError, "Weir could not do that. Its log says why.")
}

// switcher starts or stops the processor in the path, or all if there is none.
func (s *Server) switcher(change func(ids ...string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var ids []string
		if id := r.PathValue("id"); id != "" {
			ids = append(ids, id)
		}
		if err := change(ids...); err != nil {
			s.writeError(w, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *Server) flowFile(w http.ResponseWriter, _ *http.Request) {
	text, err := s.config.Engine.Plan().Definition.Marshal()
	if err != nil {
		s.writeError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/yaml")
	w.Header().Set("Content-Disposition", `attachment; filename="flow.yaml"`)
	_, _ = w.Write(text)
}

func (s *Server) replay(w http.ResponseWriter, r *http.Request) {
	moved, err := s.config.Engine.Replay(r.PathValue("id"))
	if err != nil {
		s.writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, map[string]int64{"replayed": moved})
}

type sampleBody struct {
	Time       time.Time         `json:"time"`
	Attributes map[string]string `json:"attributes"`
	Size       int64             `json:"size"`
	Start      []byte            `json:"start"`
}

func (s *Server) sample(w http.ResponseWriter, r *http.Request) {
	switch sample, err := s.config.Engine.Sample(r.PathValue("id")); {
	case err != nil:
		s.writeError(w, err)
	case sample.Time.IsZero():
		w.WriteHeader(http.StatusNoContent)
	default:
		writeJSON(w, http.StatusOK, sampleBody{sample.Time, maps.Collect(sample.FlowFile.Attributes.All()), sample.FlowFile.Content.Size, sample.Start})
	}
}

func (s *Server) openExample(w http.ResponseWriter, r *http.Request) {
	example, err := templates.Find(r.PathValue("id"))
	if err != nil {
		writeProblem(w, http.StatusNotFound, err.Error())
		return
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	if len(s.config.Engine.Plan().Steps) > 0 {
		writeProblem(w, http.StatusConflict, "This data folder has a flow already.")
		return
	}
	d, err := example.Install(s.config.ExamplesDir)
	if err == nil {
		err = s.SetFlow(d)
	}
	if err != nil {
		writeProblem(w, http.StatusInternalServerError, "The example could not be set up: "+err.Error())
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
