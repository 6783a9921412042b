package redhat

// repoSettings are the arguments that go into a .repo file, under their JSON names.
type repoSettings struct {
	Description          *string  `arg:"description" json:"name,omitempty" doc:"The name that people see."`
	Async                *bool    `arg:"async" json:"async,omitempty" doc:"Download in parallel."`
	Bandwidth            *string  `arg:"bandwidth" json:"bandwidth,omitempty" doc:"The bytes a second that a throttle in percent refers to."`
	BaseURL              []string `arg:"baseurl" json:"baseurl,omitempty" doc:"The repository's addresses."`
	Cost                 *string  `arg:"cost" json:"cost,omitempty" doc:"Its cost beside other repositories."`
	CountMe              *bool    `arg:"countme" json:"countme,omitempty" doc:"Let the mirrors count this host once a week."`
	DeltaMetadata        *string  `arg:"deltarpm_metadata_percentage" json:"deltarpm_metadata_percentage,omitempty" doc:"The size past which delta metadata is not fetched."`
	DeltaPercentage      *string  `arg:"deltarpm_percentage" json:"deltarpm_percentage,omitempty" doc:"The size past which a delta is not used."`
	Enabled              *bool    `arg:"enabled" json:"enabled,omitempty" doc:"Whether it is used."`
	EnableGroups         *bool    `arg:"enablegroups" json:"enablegroups,omitempty" doc:"Whether its groups are used."`
	Exclude              []string `arg:"exclude" json:"exclude,omitempty" alias:"excludepkgs" doc:"Packages not to take from it."`
	FailoverMethod       *string  `arg:"failovermethod" json:"failovermethod,omitempty" choices:"roundrobin,priority" doc:"How to choose among its addresses."`
	GPGCAKey             *string  `arg:"gpgcakey" json:"gpgcakey,omitempty" doc:"The URL of the key that signs its keys."`
	GPGCheck             *bool    `arg:"gpgcheck" json:"gpgcheck,omitempty" doc:"Check the packages' signatures."`
	GPGKey               []string `arg:"gpgkey" json:"gpgkey,omitempty" doc:"The URLs of its keys."`
	HTTPCaching          *string  `arg:"http_caching" json:"http_caching,omitempty" choices:"all,packages,none" doc:"What proxies may cache."`
	Include              *string  `arg:"include" json:"include,omitempty" doc:"A further configuration file."`
	IncludePkgs          []string `arg:"includepkgs" json:"includepkgs,omitempty" doc:"The only packages to take from it."`
	IPResolve            *string  `arg:"ip_resolve" json:"ip_resolve,omitempty" choices:"4,6,IPv4,IPv6,whatever" doc:"The version of IP to use."`
	KeepAlive            *bool    `arg:"keepalive" json:"keepalive,omitempty" doc:"Reuse connections."`
	MetadataExpire       *string  `arg:"metadata_expire" json:"metadata_expire,omitempty" doc:"The seconds for which metadata is good."`
	ExpireFilter         *string  `arg:"metadata_expire_filter" json:"metadata_expire_filter,omitempty" choices:"never,read-only:past,read-only:present,read-only:future" doc:"The commands that may use expired metadata."`
	Metalink             *string  `arg:"metalink" json:"metalink,omitempty" doc:"The URL of its metalink."`
	MirrorList           *string  `arg:"mirrorlist" json:"mirrorlist,omitempty" doc:"The URL of its list of mirrors."`
	MirrorListExpire     *string  `arg:"mirrorlist_expire" json:"mirrorlist_expire,omitempty" doc:"The seconds for which that list is good."`
	ModuleHotfixes       *bool    `arg:"module_hotfixes" json:"module_hotfixes,omitempty" doc:"Offer its packages whatever modules are enabled."`
	Password             *string  `arg:"password,secret" json:"password,omitempty" doc:"The password for its server."`
	Priority             *string  `arg:"priority" json:"priority,omitempty" doc:"Its rank; the lowest wins."`
	Protect              *bool    `arg:"protect" json:"protect,omitempty" doc:"Keep other repositories from updating its packages."`
	Proxy                *string  `arg:"proxy" json:"proxy,omitempty" doc:"The proxy's URL, or _none_."`
	ProxyPassword        *string  `arg:"proxy_password,secret" json:"proxy_password,omitempty" doc:"The password for the proxy."`
	ProxyUsername        *string  `arg:"proxy_username" json:"proxy_username,omitempty" doc:"The user for the proxy."`
	RepoGPGCheck         *bool    `arg:"repo_gpgcheck" json:"repo_gpgcheck,omitempty" doc:"Check the metadata's signature."`
	Retries              *string  `arg:"retries" json:"retries,omitempty" doc:"How many times to try for a file."`
	S3Enabled            *bool    `arg:"s3_enabled" json:"s3_enabled,omitempty" doc:"Reach it through the S3 plugin."`
	SkipIfUnavailable    *bool    `arg:"skip_if_unavailable" json:"skip_if_unavailable,omitempty" doc:"Go on without it if it cannot be reached."`
	CheckCertPermissions *bool    `arg:"ssl_check_cert_permissions" json:"ssl_check_cert_permissions,omitempty" doc:"Check that its certificates can be read."`
	SSLCACert            *string  `arg:"sslcacert" json:"sslcacert,omitempty" alias:"ca_cert" doc:"The authorities to trust."`
	SSLClientCert        *string  `arg:"sslclientcert" json:"sslclientcert,omitempty" alias:"client_cert" doc:"The certificate to present."`
	SSLClientKey         *string  `arg:"sslclientkey" json:"sslclientkey,omitempty" alias:"client_key" doc:"That certificate's key."`
	SSLVerify            *bool    `arg:"sslverify" json:"sslverify,omitempty" alias:"validate_certs" doc:"Check the server's certificate."`
	Throttle             *string  `arg:"throttle" json:"throttle,omitempty" doc:"The most bandwidth to use."`
	Timeout              *string  `arg:"timeout" json:"timeout,omitempty" doc:"The seconds to wait for a connection."`
	RepoIDVars           *string  `arg:"ui_repoid_vars" json:"ui_repoid_vars,omitempty" doc:"Variables to show beside its id."`
	Username             *string  `arg:"username" json:"username,omitempty" doc:"The user for its server."`
}
