package sniff

import "bytes"

// The general types, which a filename can narrow down.
const (
	unknown = "application/octet-stream"
	text    = "text/plain"
	xml     = "application/xml"
	zip     = "application/zip"
	office  = "application/x-tika-msoffice"
)

// bySignature knows the formats that the library lacks, or would take for something that they hold.
func bySignature(start []byte) Type {
	for _, known := range [...]struct{ signature, name, extension string }{
		{"NiFiFF3", "application/flowfile-v3", ""},
		{"flowfile.attributes\x00", "application/flowfile-v1", ""},
		{"Obj\x01", "application/avro-binary", ".avro"},
		{"\x04\x22\x4d\x18", "application/x-lz4", ".lz4"},
		{"\xff\x06\x00\x00sNaPpY", "application/x-snappy-framed", ".sz"},
		{"\x82SNAPPY\x00", "application/x-snappy", ".snappy"},
	} {
		if bytes.HasPrefix(start, []byte(known.signature)) {
			return Type{Name: known.name, Extension: known.extension}
		}
	}
	return Type{Name: unknown, Extension: ".bin"}
}

// isData reports whether NiFi knows one of the library's types only by its extension.
func isData(name string) bool {
	switch name {
	case "application/json", "application/x-ndjson", "application/geo+json", "model/gltf+json", "application/vnd.cyclonedx+json", "text/csv", "text/tab-separated-values":
		return true
	}
	return false
}

// inNiFi returns NiFi's words for one of the library's types, if they differ.
func inNiFi(name string) (t Type, differs bool) {
	for _, known := range [...]struct{ name, other, extension string }{
		{unknown, unknown, ".bin"},
		{"text/xml", xml, ".xml"},
		{"application/xhtml+xml", "application/xhtml+xml", ".xhtml"},
		{"application/x-ole-storage", office, ""},
		{"application/vnd.apache.parquet", "application/x-parquet", ".parquet"},
		{"application/vnd.rar", "application/x-rar-compressed", ".rar"},
		{"application/vnd.sqlite3", "application/x-sqlite3", ""},
		{"application/vnd.microsoft.portable-executable", "application/x-msdownload", ".dll"},
		{"application/x-java-applet", "application/java-vm", ".class"},
		{"text/rtf", "application/rtf", ".rtf"},
		{"text/x-shellscript", "application/x-sh", ".sh"},
		{"text/vcard", "text/x-vcard", ".vcf"},
		{"image/x-icon", "image/vnd.microsoft.icon", ".ico"},
		{"audio/wav", "audio/vnd.wave", ".wav"},
		{"audio/flac", "audio/x-flac", ".flac"},
		{"audio/aiff", "audio/x-aiff", ".aif"},
		{"audio/x-m4a", "audio/mp4", ".m4a"},
		{"video/matroska", "video/x-matroska", ".mkv"},
		{"font/ttf", "application/x-font-ttf", ".ttf"},
		{"font/otf", "application/x-font-otf", ".otf"},
	} {
		if known.name == name {
			return Type{Name: known.other, Extension: known.extension}, true
		}
	}
	return t, false
}

// byExtension returns the type that an extension stands for, and the general one that its content may look like.
func byExtension(extension string) (t Type, general string) {
	const openXML = "application/vnd.openxmlformats-officedocument."
	for _, known := range [...]struct{ extension, variant, name, general string }{
		{".txt", ".text", text, text},
		{".csv", "", "text/csv", text},
		{".tsv", "", "text/tab-separated-values", text},
		{".json", "", "application/json", text},
		{".ndjson", ".jsonl", "application/x-ndjson", text},
		{".geojson", "", "application/geo+json", text},
		{".xml", ".xsd", xml, text},
		{".html", ".htm", "text/html", text},
		{".yaml", ".yml", "text/x-yaml", text},
		{".md", ".markdown", "text/x-web-markdown", text},
		{".log", "", "text/x-log", text},
		{".sql", "", "text/x-sql", text},
		{".properties", "", "text/x-java-properties", text},
		{".css", "", "text/css", text},
		{".js", "", "text/javascript", text},
		{".py", "", "text/x-python", text},
		{".sh", "", "application/x-sh", text},
		{".eml", "", "message/rfc822", text},
		{".xhtml", "", "application/xhtml+xml", "text/html"},
		{".accdb", "", "application/x-msaccess", "application/x-msaccess"},
		{".xlsx", "", openXML + "spreadsheetml.sheet", zip},
		{".docx", "", openXML + "wordprocessingml.document", zip},
		{".pptx", "", openXML + "presentationml.presentation", zip},
		{".jar", "", "application/java-archive", zip},
		{".xls", "", "application/vnd.ms-excel", office},
		{".doc", "", "application/msword", office},
		{".ppt", "", "application/vnd.ms-powerpoint", office},
		{".msg", "", "application/vnd.ms-outlook", office},
		{".lzma", "", "application/x-lzma", unknown},
		{".br", "", "application/x-brotli", unknown},
		// With its type, a file too damaged to tell fails in the next step and is not passed over.
		{".gz", ".tgz", "application/gzip", unknown},
		{".zip", "", zip, unknown},
		{".tar", "", "application/x-tar", unknown},
	} {
		if extension != "" && (extension == known.extension || extension == known.variant) {
			return Type{Name: known.name, Extension: known.extension}, known.general
		}
	}
	return t, ""
}
