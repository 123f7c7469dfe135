package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// tlsOptions are those of the mysql command. The driver knows none of them, and
// would set them as variables.
type tlsOptions struct{ mode, ca, cert, key string }

// optionName lets ssl-ca, ssl_ca and sslCa be one name.
func optionName(name string) string {
	return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(name))
}

func takeTLSOptions(params map[string]string) (o tlsOptions, err error) {
	fields := map[string]*string{"sslmode": &o.mode, "sslca": &o.ca, "sslcert": &o.cert, "sslkey": &o.key}
	for name, text := range params {
		if field := fields[optionName(name)]; field != nil {
			if *field != "" || text == "" {
				return o, fmt.Errorf("%s needs one value", name)
			}
			*field = text
			delete(params, name)
		}
	}
	return o, nil
}

// configureTLS verifies all that it can, unless ssl-mode asks for less.
func configureTLS(cfg *mysql.Config) error {
	o, err := takeTLSOptions(cfg.Params)
	if err != nil || o == (tlsOptions{}) {
		return err
	}
	if cfg.TLSConfig != "" && (cfg.TLSConfig != "true" || o.mode != "") {
		return errors.New("tls and the ssl- parameters both say how to connect: leave tls out")
	}
	config, err := o.certificates()
	if err != nil {
		return err
	}
	switch mode := optionName(cmp.Or(o.mode, "VERIFY_IDENTITY")); mode {
	case "disabled":
		return nil
	case "verifyidentity":
		if cfg.Net == "unix" {
			config.ServerName = "localhost"
		}
	case "preferred", "required", "verifyca":
		config.InsecureSkipVerify = true
		if mode == "verifyca" || o.ca != "" {
			config.VerifyConnection = signedBy(config.RootCAs)
		}
		cfg.AllowFallbackToPlaintext = cfg.AllowFallbackToPlaintext || mode == "preferred"
	default:
		return fmt.Errorf("ssl-mode %q is none of DISABLED, PREFERRED, REQUIRED, VERIFY_CA, VERIFY_IDENTITY", o.mode)
	}
	cfg.TLS = config
	return nil
}

func (o tlsOptions) certificates() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.ca != "" {
		pem, err := os.ReadFile(o.ca)
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("ssl-ca: %s holds no certificate in PEM form", o.ca)
		}
	}
	if o.cert == "" && o.key == "" {
		return config, nil
	}
	if o.cert == "" || o.key == "" {
		return nil, errors.New("ssl-cert and ssl-key need each other")
	}
	// Each connection reads the files, so that they can be renewed.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(o.cert, o.key)
		if err != nil {
			return nil, fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		return &pair, nil
	}
	_, err := config.GetClientCertificate(nil)
	return config, err
}

// signedBy checks a server's certificate, whatever name it bears.
func signedBy(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
